#include "transpile/c/unit.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "transpile/c/frame.hpp"
#include "transpile/names.hpp"

namespace ferry::embedded {
extern const std::string_view c_checks;
extern const std::string_view c_helpers;
}  // namespace ferry::embedded

namespace ferry::transpile::c {
namespace {

void add_once(std::vector<std::string>& all, std::string one) {
  if (std::ranges::count(all, one) == 0) all.push_back(std::move(one));
}

/// The variables whose addresses C may write through.
std::set<std::string> addressed_names(const syntax& function) {
  std::set<std::string> names;
  walk(function, [&](const syntax& node) {
    if (node["func"].id() == "ADDR") names.insert(node["args"].id());
    return true;
  });
  return names;
}

/// It catches a failed check.
std::string entry_for(unit& all, const instance& function) {
  const type result = function.result.value_or(type());
  std::vector<fragment> parameters{{"ferry_watch* ferry_watched"}, {all.spell(result) + "* ferry_result"}};
  std::vector<fragment> arguments;
  for (const type& each : function.parameters) {
    for (const type& passed : each.is == kind::pointer ? std::vector{each, firm(dtype::int64)} : std::vector{each}) {
      arguments.push_back({fmt::format("ferry_{}", arguments.size())});
      parameters.push_back({all.declare(passed, arguments.back().code)});
    }
  }
  return fmt::format("\nint ferry_call_{0}({1}) {{\n    FERRY_CALL({4:d}, {2}{0}({3}));\n}}\n", function.symbol,
                     listed(parameters), result.is == kind::nothing ? "" : "*ferry_result = ", listed(arguments),
                     !all.calls_libraries);
}

}  // namespace

void unit::settle(const std::function<void()>& round) {
  constexpr int most_rounds = 256;
  do {
    ++round_;
    has_changed_ = names_double = uses_double_ = false;
    first_error_.reset();
    checks.clear();
    written_slots.clear();
    sites.clear();
    rooms.clear();
    finished_.clear();
    taken_ = reserved;
    symbols.insert(reserved.begin(), reserved.end());
    headers_.clear();
    structs_.clear();
    helpers_.clear();
    round();
  } while (has_changed_ && round_ < most_rounds);
  if (first_error_) throw translation_error(*first_error_);
  if (!has_changed_) return;
  const definition& last = *finished_.back()->source;
  throw translation_error(last, last.tree,
                          "the types of its variables do not settle; declare them, as in `x = new_int(...)`");
}

void unit::note_error(const translation_error& error) {
  if (!first_error_) first_error_ = error;
}

instance& unit::instantiate(const definition& source, const std::vector<type>& parameters, const demand& of_result) {
  auto known = std::ranges::find_if(instances_, [&](const instance& each) {
    return each.source == &source && each.parameters == parameters && each.of_result == of_result;
  });
  if (known == instances_.end()) {
    constexpr std::size_t most_instances = 2000;
    if (instances_.size() == most_instances) {
      throw translation_error(source, source.tree,
                              fmt::format("over {} functions are needed; call them with fewer types", most_instances));
    }
    known = instances_.insert(
        known, {&source, parameters, of_result, {source.tree, parameters, addressed_names(source.tree), rule}});
    note_change();
  }
  if (known->round != round_) {
    known->round = round_;
    known->is_in_progress = true;
    known->symbol = add_unique(taken_, c_name(source.name == "<lambda>" ? "lambda" : source.name, true));
    has_changed_ |= symbols.insert(known->symbol).second;
    known->tree.find_demands(of_result);
    try {
      function in(*this, *known);
      translate(in);
    } catch (const translation_error& error) {
      note_error(error);
    }
    known->is_in_progress = false;
    has_changed_ |= known->tree.take_change();
    finished_.push_back(&*known);
  }
  return *known;
}

std::string unit::spell(const type& given) {
  switch (given.is) {
    case kind::nothing: return given.qualifiers + "void";
    case kind::pointer:
    case kind::list: return spell(given.parts[0]) + '*';
    case kind::buffer: return spell(firm(given.number)) + '*';
    case kind::large: return "unsigned long";
    case kind::mixed: {
      const mixed_layout layout(given);
      const std::string name = fmt::format("py_mixed_{}{}_t", to_string(layout.shared), layout.has_word ? "_word" : "");
      add_once(structs_, fmt::format("typedef struct {{\n    int tag;\n    {} value;\n{}}} {};",
                                     spell(firm(layout.shared)), layout.has_word ? "    long word;\n" : "", name));
      return name;
    }
    case kind::number: break;
    case kind::tuple: {
      std::string name = "py_tuple";
      std::string members;
      for (std::size_t k = 0; k < given.parts.size(); ++k) {
        name += '_' + replaced(replaced(spell(given.parts[k]), " ", "_"), "*", "_ptr");
        members += fmt::format("    {} _{};\n", spell(given.parts[k]), k);
      }
      name = replaced(name + "_t", "_py_tuple", "_of");
      add_once(structs_, fmt::format("typedef struct {{\n{}}} {};", members, name));
      return name;
    }
    default:
      uses_double_ |= given.spelling.starts_with("double");
      names_double |= given.spelling.starts_with("double");
      return given.qualifiers + given.spelling;
  }
  uses_double_ |= given.number == dtype::float64;
  names_double |= given.spelling == "double";
  if (given.spelling == "char") return given.qualifiers + "char";
  // OpenCL does not say how large a bool is.
  if (given.is_bool())
    return given.qualifiers + (target == target::loop ? "bool" : given.is_plain ? "int" : "unsigned char");
  constexpr std::array names{"",       "signed char",    "unsigned char",  "short",         "unsigned short",
                             "int",    "unsigned int",   "long",           "unsigned long", "float",
                             "double", "_Complex float", "_Complex double"};
  return given.qualifiers + names.at(static_cast<int>(given.number));
}

std::string unit::declare(const type& given, const std::string& name) {
  if (given.is != kind::list) return fmt::format("{} {}", spell(given), name);
  return declare(given.parts[0], fmt::format("{}[{}]", name, given.length));
}

std::string unit::math(std::string_view name, dtype real) {
  include("math.h");
  uses_double_ |= real == dtype::float64;
  if (target == target::opencl) return std::string(name);
  return fmt::format("{}{}{}", target == target::loop ? "__builtin_" : "", name, real == dtype::float32 ? "f" : "");
}

std::string unit::helper(std::string_view name, dtype number) {
  const std::string suffix = number == dtype::int64    ? ""
                             : number == dtype::uint64 ? "_unsigned"
                                                       : '_' + replaced(spell(firm(number)), "_Complex ", "complex_");
  const dtype part = !is_complex(number) ? number : number == dtype::complex64 ? dtype::float32 : dtype::float64;
  std::string text = find_helper(embedded::c_helpers, name);
  if (name == "py_power_overflows") helper("py_product_overflows", number);
  for (std::size_t at = text.find('{'); (at = text.find("py_complex_", at + 1)) != std::string::npos;)
    helper(text.substr(at, text.find('$', at) - at), number);
  text = replaced(replaced(replaced(text, "$T", spell(firm(number))), "$R", spell(firm(part))), "$S", suffix);
  for (std::size_t at = 0; (at = text.find("$(")) != std::string::npos;) {
    const std::size_t end = text.find(')', at);
    text.replace(at, end + 1 - at, math(text.substr(at + 2, end - at - 2), part));
  }
  add_once(helpers_, std::move(text));
  return std::string(name) + suffix;
}

void unit::include(std::string_view header) {
  if (target == target::c99 && !header.empty()) headers_.emplace(header);
}

std::string_view unit::context(bool with_type) const {
  if (target == target::loop)
    return with_type ? (is_native ? "const ferry_root* restrict ferry" : "const ferry_root* ferry") : "ferry";
  if (target == target::opencl && is_checked) return with_type ? "__global int* ferry" : "ferry";
  return "";
}

passed_type unit::describe_passed(const type& given) {
  passed_type passed{.spelling = spell(given), .is_pointer = given.is == kind::pointer};
  const type& element = passed.is_pointer ? given.parts[0] : given;
  if (element.is_number()) passed.number = to_string(element.number);
  if (given.is != kind::tuple) return passed;
  for (const type& part : given.parts) passed.parts.push_back(describe_passed(part));
  return passed;
}

std::string unit::text(bool with_prototypes) const {
  std::vector<std::string> sections;
  if (target == target::opencl)
    sections.emplace_back("#pragma OPENCL FP_CONTRACT OFF");  // so that it rounds as Python does
  if (uses_double_ && target == target::opencl) {
    sections.emplace_back(fmt::format("#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n{}#endif",
                                      names_double ? "" : "#else\n#define double float\n"));
  }
  if (!headers_.empty()) sections.push_back(fmt::format("#include <{}>", fmt::join(headers_, ">\n#include <")));
  if (is_checked)
    sections.push_back(
        find_helper(embedded::c_checks, std::array{"C99", "OpenCL", "Loops"}.at(static_cast<int>(target))));
  if (target == target::loop) sections.push_back(find_helper(embedded::c_checks, is_native ? "Native" : "Kernels"));
  sections.insert(sections.end(), structs_.begin(), structs_.end());
  sections.insert(sections.end(), helpers_.begin(), helpers_.end());
  for (const instance* each : finished_) {
    // A library or the compiler may know a function of the same name, and would have that one called.
    if (!is_checked || target == target::loop || is_kernel(*each->source)) continue;
    // A macro with arguments leaves members of that name alone, but OpenCL C has no variadic ones.
    sections.push_back(target == target::c99
                           ? fmt::format("#undef {0}\n#define {0}(...) ferry_own_{0}(__VA_ARGS__)", each->symbol)
                           : fmt::format("#undef {0}\n#define {0} ferry_own_{0}", each->symbol));
  }
  std::vector<std::string> prototypes;
  for (const instance* each : finished_) {
    if (with_prototypes || each->is_recursive) prototypes.push_back(each->head + ';');
  }
  if (!prototypes.empty()) sections.push_back(fmt::format("{}", fmt::join(prototypes, "\n")));
  for (const instance* each : finished_) sections.push_back(each->body);
  return fmt::format("{}\n", fmt::join(sections, "\n\n"));
}

}  // namespace ferry::transpile::c

ferry::transpile::translation ferry::transpile::to_c(const std::vector<const definition*>& functions,
                                                     const c_options& options) {
  using namespace c;
  const std::vector<slot> no_slots;
  unit all(options.is_opencl ? target::opencl : target::c99, options.is_checked, no_slots);
  std::vector<const instance*> exported;
  all.settle([&] {
    exported.clear();
    for (const definition* each : functions)
      exported.push_back(&all.instantiate(*each, declared_parameters(*each, all.target)));
  });
  translation made{all.text(options.with_prototypes), {}, all.checks};
  for (const instance* each : exported) {
    exported_function described{
        each->source, each->symbol, each->body, {}, all.describe_passed(each->result.value_or(type()))};
    const std::vector<const syntax*> parameters = parameters_of(each->source->tree);
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      described.parameters.push_back(all.describe_passed(each->parameters[k]));
      described.parameters.back().is_written = each->written.contains((*parameters[k])["arg"].text());
    }
    made.functions.push_back(std::move(described));
    if (options.is_checked && !options.is_opencl) made.text += entry_for(all, *each);
  }
  return made;
}
