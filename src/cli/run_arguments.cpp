#include "cli/run_arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <ferry/error.hpp>

#include "cli/elements.hpp"

namespace ferry::cli {
namespace {

using assignments = std::map<std::string, std::string>;

/// Random integers stay under this, and under the number of items.
constexpr std::uint64_t integer_bound = 100;

assignments by_name(const std::vector<std::string>& words, const module::signature& kernel) {
  std::vector<std::string> names;
  names.reserve(kernel.parameters.size());
  for (const module::parameter& each : kernel.parameters) names.push_back(module::name_of(each, names.size()));
  assignments given;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    if (equals == std::string::npos) throw usage_error(fmt::format("'{}' names no parameter; write name=value", word));
    if (std::ranges::count(names, name) == 0)
      throw argument_error(
          fmt::format("{} has no parameter '{}'; it has {}", kernel.name, name, fmt::join(names, ", ")));
    if (!given.emplace(name, word.substr(equals + 1)).second)
      throw usage_error(fmt::format("'{}' is given twice; keep one", name));
  }
  return given;
}

std::optional<std::string> find(const assignments& given, const std::string& name) {
  const auto found = given.find(name);
  return found != given.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<std::uint64_t> shape_of(const module::parameter& parameter, const std::optional<std::string>& count,
                                    const detail::group_shape& grid, std::size_t rank) {
  if (count) {
    std::uint64_t number = 0;
    const auto [end, problem] = std::from_chars(count->data(), count->data() + count->size(), number);
    if (problem != std::errc() || *end != '\0' || !parameter.is_memory()) {
      throw usage_error(fmt::format("--count {}={} makes no sense; give a pointer a whole number of elements",
                                    parameter.name, *count));
    }
    return {number};
  }
  if (!parameter.is_memory()) return {};
  if (parameter.fixed_count != module::none) return {static_cast<std::uint64_t>(parameter.fixed_count)};
  if (parameter.space == module::address_space::local) return {grid.group[0] * grid.group[1] * grid.group[2]};
  return {std::make_reverse_iterator(grid.items + rank), std::make_reverse_iterator(+grid.items)};
}

array zeros(const module::parameter& parameter, std::vector<std::uint64_t> shape) {
  long double bytes = parameter.element.size;
  for (const std::uint64_t size : shape) bytes *= size;
  if (bytes > static_cast<long double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE)) {
    throw out_of_memory(
        fmt::format("'{}' would take {:.0f} bytes, more than the host has; use a smaller --size or --count",
                    parameter.name, bytes));
  }
  if (parameter.element.lanes > 1) shape.push_back(parameter.element.stored_lanes());
  return {std::vector<std::byte>(static_cast<std::size_t>(bytes)), std::move(shape)};
}

void fill(run_argument& argument, const std::string& text) {
  const module::parameter& parameter = argument.parameter;
  const auto element = parse_element(text, parameter.element);
  if (!element) {
    throw argument_error(fmt::format("parameter '{0}' ({1}) needs numbers that fit {2}, or a .npy file, and got '{3}'",
                                     parameter.name, parameter.type, parameter.element.name, text));
  }
  for (auto next = argument.values.bytes.begin(); next != argument.values.bytes.end();)
    next = std::ranges::copy(*element, next).out;
}

}  // namespace

std::vector<run_argument> make_arguments(const module::signature& kernel, const run_settings& settings,
                                         const detail::group_shape& shape, std::span<const std::int64_t> least_bytes) {
  const assignments values = by_name(settings.values, kernel);
  const assignments counts = by_name(settings.counts, kernel);
  std::vector<run_argument> arguments;
  for (const module::parameter& parameter : kernel.parameters) {
    const std::size_t position = arguments.size();
    run_argument& made = arguments.emplace_back(parameter);
    const std::string& name = made.parameter.name = module::name_of(parameter, position);
    const std::optional<std::string> value = find(values, name);
    const std::optional<std::string> count = find(counts, name);
    const bool is_local = parameter.space == module::address_space::local;
    if (value && is_local)
      throw usage_error(fmt::format("'{0}' is local memory, which takes no values; size it with --count {0}=N", name));
    if (value && value->ends_with(".npy")) {
      if (count) throw usage_error(fmt::format("'{}' has the size of its file; leave out its --count", name));
      made.values = read_npy(*value, parameter.element);
      made.origin = *value;
      continue;
    }

    made.values = zeros(made.parameter, shape_of(made.parameter, count, shape, settings.size.size()));
    made.is_size_assumed = parameter.is_memory() && !count && parameter.fixed_count == module::none;
    if (made.is_size_assumed && least_bytes[position] > std::ssize(made.values.bytes))
      made.values =
          zeros(made.parameter, {static_cast<std::uint64_t>((least_bytes[position] - 1) / parameter.element.size + 1)});
    const bool is_integer = parameter.element.kind == module::value_kind::signed_integer ||
                            parameter.element.kind == module::value_kind::unsigned_integer;
    if (value) {
      made.origin = "given";
      fill(made, *value);
    } else if (!parameter.is_memory() && is_integer) {
      made.origin = "the size";
      fill(made, std::to_string(shape.items[0]));
    } else if (parameter.reads && !is_local) {
      made.origin = "random";
      std::seed_seq seeds{settings.seed & 0xffffffff, settings.seed >> 32,
                          position};  // so that giving one leaves the others
      std::mt19937_64 engine(seeds);
      fill_randomly(made.values.bytes, parameter.element,
                    std::min(integer_bound, shape.items[0] * shape.items[1] * shape.items[2]), engine);
    } else {
      made.origin = is_local ? "local" : "zeros";
      made.is_zeros = true;
    }
  }
  return arguments;
}

}  // namespace ferry::cli
