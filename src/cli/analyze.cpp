#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/table.hpp"
#include "program/compile.hpp"

namespace ferry::cli {
namespace {

using json = nlohmann::ordered_json;

/// Just the line, in the file that was asked about.
std::string place(const module::site& site, const std::string& path) {
  if (site.line == 0) return {};
  return site.file == path ? std::to_string(site.line) : fmt::format("{}:{}", site.file, site.line);
}

std::vector<row> rows_of(const module::signature& kernel, const std::string& path) {
  std::vector<row> rows;
  rows.reserve(kernel.parameters.size());
  for (const module::parameter& each : kernel.parameters) {
    rows.push_back({std::to_string(rows.size() + 1), each.name, each.type, module::space_name(each.space),
                    module::role_name(each), place(each.first_read, path), place(each.first_write, path)});
  }
  return rows;
}

void print_tables(const std::vector<module::signature>& kernels, const std::string& path) {
  for (const module::signature& kernel : kernels) {
    fmt::print("{}{}\n", &kernel == kernels.data() ? "" : "\n", kernel.name);
    std::vector<row> rows = rows_of(kernel, path);
    rows.insert(rows.begin(), {"#", "name", "type", "space", "role", "first read", "first write"});
    print_table(rows);
  }
}

std::string csv_cell(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

void print_csv(const std::vector<module::signature>& kernels, const std::string& path) {
  fmt::print("kernel,position,name,type,space,role,first_read,first_write\n");
  for (const module::signature& kernel : kernels) {
    for (row& cells : rows_of(kernel, path)) {
      std::ranges::transform(cells, cells.begin(), csv_cell);
      fmt::print("{},{}\n", csv_cell(kernel.name), fmt::join(cells, ","));
    }
  }
}

void print_json(const std::vector<module::signature>& kernels) {
  const auto site = [](const module::site& at) {
    return at.line == 0 ? json() : json{{"file", at.file}, {"line", at.line}};
  };
  json all = json::array();
  for (const module::signature& kernel : kernels) {
    json parameters = json::array();
    for (const module::parameter& each : kernel.parameters) {
      parameters.push_back({{"name", each.name},
                            {"type", each.type},
                            {"space", module::space_name(each.space)},
                            {"role", module::role_name(each)},
                            {"first_read", site(each.first_read)},
                            {"first_write", site(each.first_write)}});
    }
    all.push_back({{"name", kernel.name}, {"parameters", parameters}});
  }
  fmt::print("{}\n", json{{"kernels", all}}.dump(2, ' ', false, json::error_handler_t::replace));
}

}  // namespace

void analyze(module::compile_request request, report_format format) {
  request.task = module::compile_task::analyze;
  const module::compile_reply reply = source::compile(request);
  fmt::print(stderr, "{}", reply.log);
  for (const std::string& name : request.kernels.empty() ? reply.names : std::vector<std::string>()) {
    const auto is_shown = [&](const module::signature& each) {
      return each.name == name || each.name.starts_with(name + '<');
    };
    if (std::ranges::none_of(reply.signatures, is_shown))
      fmt::print(stderr, "ferry: {0} is a template; name an instance, as in -k '{0}<float>'\n", name);
  }
  if (reply.names.empty() && reply.signatures.empty())
    fmt::print(stderr, "ferry: {} has no kernels; name a function with -k\n", request.path);

  switch (format) {
    case report_format::table: print_tables(reply.signatures, request.path); break;
    case report_format::csv: print_csv(reply.signatures, request.path); break;
    case report_format::json: print_json(reply.signatures);
  }
}

}  // namespace ferry::cli
