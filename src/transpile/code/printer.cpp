#include "transpile/code/printer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "transpile/names.hpp"
#include "transpile/typed/joins.hpp"

namespace ferry::embedded {
extern const std::string_view c_checks;
extern const std::string_view c_helpers;
}  // namespace ferry::embedded

namespace ferry::transpile::code {
namespace {

// The tree has builders of the same names.
using transpile::call_of;
using transpile::choice;
using transpile::infix;
using transpile::prefix;
using typed::firm;
using typed::kind;
using typed::mixed_layout;

void add_once(std::vector<std::string>& all, std::string one) {
  if (std::ranges::count(all, one) == 0) all.push_back(std::move(one));
}

fragment number_text(std::string text) {
  const binding binds = text.starts_with('-') ? binding::unary : binding::primary;
  return {std::move(text), binds};
}

/// Of those that are calls of a macro in checks.c.in, or of the compiler's own function.
const char* name_of(intrinsic which) {
  switch (which) {
    case intrinsic::fail: return "FERRY_FAIL";
    case intrinsic::require: return "FERRY_REQUIRE";
    case intrinsic::index: return "FERRY_INDEX";
    case intrinsic::nonzero: return "FERRY_NONZERO";
    case intrinsic::need_room: return "FERRY_NEED_ROOM";
    case intrinsic::add_overflows: return "FERRY_ADD_OVERFLOWS";
    case intrinsic::sub_overflows: return "FERRY_SUB_OVERFLOWS";
    case intrinsic::mul_overflows: return "FERRY_MUL_OVERFLOWS";
    case intrinsic::check_stack: return "FERRY_CHECK_STACK";
    case intrinsic::poll: return "FERRY_POLL";
    case intrinsic::tick: return "FERRY_TICK";
    case intrinsic::complex: return "__builtin_complex";
    case intrinsic::print: return "__builtin_printf";
    default: throw std::logic_error("an intrinsic has no name");
  }
}

}  // namespace

void printer::note_declared(const type& given) {
  if (given.spelling.starts_with("double")) uses_double_ = names_double_ = true;
}

std::string printer::spell(const type& given) {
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
    default: note_declared(given); return given.qualifiers + given.spelling;
  }
  uses_double_ |= given.number == dtype::float64;
  note_declared(given);
  if (given.spelling == "char") return given.qualifiers + "char";
  constexpr std::array names{"bool",   "signed char",    "unsigned char",  "short",         "unsigned short",
                             "int",    "unsigned int",   "long",           "unsigned long", "float",
                             "double", "_Complex float", "_Complex double"};
  return given.qualifiers + names.at(static_cast<int>(stored_as(given, target_)));
}

passed_type printer::describe_passed(const type& given) {
  passed_type passed{.spelling = spell(given), .is_pointer = given.is == kind::pointer};
  const type& element = passed.is_pointer ? given.parts[0] : given;
  if (element.is_number()) passed.number = to_string(element.number);
  if (given.is != kind::tuple) return passed;
  for (const type& part : given.parts) passed.parts.push_back(describe_passed(part));
  return passed;
}

std::string printer::declare(const declaration& given) {
  std::string name = given.symbol;
  if (!given.count.empty()) name += '[' + expression(given.count).code + ']';
  const type* element = &given.of;
  for (; element->is == kind::list; element = element->parts.data()) name += fmt::format("[{}]", element->length);
  if (!given.initial.empty()) name += " = " + expression(given.initial).as_argument();
  return fmt::format("{}{} {}", given.is_static ? "static " : "", spell(*element), name);
}

void printer::include(std::string_view header) {
  if (target_ == target::c99 && !header.empty()) headers_.emplace(header);
}

std::string printer::math(std::string_view name, dtype real) {
  include("math.h");
  uses_double_ |= real == dtype::float64;
  if (target_ == target::opencl) return std::string(name);
  return fmt::format("{}{}{}", is_like_loop(target_) ? "__builtin_" : "", name, real == dtype::float32 ? "f" : "");
}

std::string printer::helper(std::string_view name, dtype number) {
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
  uses_double_ |= text.find("double") != std::string::npos;
  add_once(helpers_, std::move(text));
  return std::string(name) + suffix;
}

fragment printer::print_literal(const expr_node& node) {
  if (const auto* whole = std::get_if<std::int64_t>(&node.value)) {
    if (*whole == std::numeric_limits<std::int64_t>::min()) return {"(-9223372036854775807 - 1)"};
    const bool needs_suffix = node.of.number == dtype::int64 && std::abs(*whole) <= std::numeric_limits<int>::max();
    return number_text(fmt::format("{}{}", *whole, needs_suffix ? "L" : ""));
  }
  if (const auto* word = std::get_if<std::uint64_t>(&node.value)) return {fmt::format("{}UL", *word)};
  if (const auto* text = std::get_if<std::string>(&node.value)) return {c_string(*text)};
  const auto* real = std::get_if<double>(&node.value);
  if (real == nullptr) {
    include("stddef.h");
    return {target_ == target::c99 ? "NULL" : "0"};
  }
  const bool is_single = node.of.number == dtype::float32;
  uses_double_ |= !is_single;
  if (std::isfinite(*real)) {
    if (!is_single) return number_text(real_text(*real));
    const std::string text = fmt::format("{}", static_cast<float>(*real));
    return number_text(text + (text.find_first_of(".e") == std::string::npos ? ".0f" : "f"));
  }
  include("math.h");
  const char* name = is_like_loop(target_) ? (std::isnan(*real) ? "__builtin_nanf(\"\")" : "__builtin_inff()")
                                           : (std::isnan(*real) ? "NAN" : "INFINITY");
  return {fmt::format("{}{}{}", *real < 0 ? "-" : "", is_single ? "" : '(' + spell(node.of) + ')', name),
          binding::unary};
}

fragment printer::print_intrinsic(const expr_node& node, std::vector<fragment>& operands) {
  switch (node.which) {
    case intrinsic::room: return {"FERRY_ROOM_" + operands[0].code};
    case intrinsic::all_ticks: return {"FERRY_TICKS"};
    case intrinsic::has_failed: return {"*ferry", binding::unary};
    case intrinsic::least_work: return {"ferry->calls->least_work"};
    case intrinsic::part: return prefix(fmt::format("__{}__ ", node.text), operands[0]);
    case intrinsic::atomic: return call_of("ferry_atomic_" + node.text, operands);
    case intrinsic::ask: operands.insert(operands.begin(), {node.text}); return call_of("FERRY_ASK", operands);
    case intrinsic::classify:
      include("math.h");
      return call_of((is_like_loop(target_) ? "__builtin_" : "") + node.text, operands);
    default: return call_of(name_of(node.which), operands);
  }
}

// A sum of thousands of terms nests as deeply, so the frame of `expression` must stay small.
[[gnu::noinline]] fragment printer::print_node(const expr_node& node, std::vector<fragment>& operands) {
  switch (node.is) {
    case expr_kind::none: break;
    case expr_kind::literal: return print_literal(node);
    case expr_kind::local: return {node.text};
    case expr_kind::external:
      if (node.text.starts_with("M_")) math(node.text, dtype::float64);  // as M_PI needs
      return {node.text};
    case expr_kind::slot: return {fmt::format("ferry->slot{}.{}", std::get<std::uint64_t>(node.value), node.text)};
    case expr_kind::unary: return prefix(node.text, operands[0]);
    case expr_kind::binary: return infix(operands[0], node.text, operands[1]);
    case expr_kind::assignment:
      return {fmt::format("{} {} {}", operands[0].code, node.text, operands[1].as_argument()), binding::assignment};
    case expr_kind::choice: return choice(operands[0], operands[1], operands[2]);
    case expr_kind::sequence: {
      std::string text;
      for (const fragment& step : std::span(operands).first(operands.size() - 1))
        text += (step.binds == binding::assignment ? step.code : step.at(binding::unary)) + ", ";
      return {text + operands.back().as_argument(), binding::comma};
    }
    case expr_kind::cast: return prefix('(' + spell(node.of) + ')', operands[0]);
    case expr_kind::compound:
      if (!lane_type_of(node.of.spelling).empty())
        return {fmt::format("({})({})", spell(node.of), listed(operands)), binding::unary};
      return {fmt::format("({}){{{}}}", spell(node.of), listed(operands)), binding::unary};
    case expr_kind::array: return {fmt::format("({}[]){{{}}}", spell(node.of), listed(operands)), binding::unary};
    case expr_kind::element:
      return {fmt::format("{}[{}]", operands[0].at(binding::primary), operands[1].as_argument())};
    case expr_kind::member: return {operands[0].at(binding::primary) + node.text};
    case expr_kind::call:
      include(header_of(operands[0].code));
      return call_of(operands[0].at(binding::primary), {operands.begin() + 1, operands.end()});
    case expr_kind::own_call:
      if (passes_context()) operands.push_back({"ferry"});
      return call_of(node.text, operands);
    case expr_kind::math: return call_of(math(node.text, node.of.number), operands);
    case expr_kind::helper: return call_of(helper(node.text, node.of.number), operands);
    case expr_kind::intrinsic: return print_intrinsic(node, operands);
    case expr_kind::verbatim: return {node.text, operands.empty() ? binding::comma : operands[0].binds};
  }
  return {};
}

fragment printer::expression(const expr& given) {
  std::vector<fragment> operands;
  operands.reserve(given.node().operands.size());
  for (const expr& each : given.node().operands) operands.push_back(expression(each));
  return print_node(given.node(), operands);
}

std::string printer::line_directive(const definition& source, const syntax* at) const {
  if (!is_checked_ || at == nullptr) return "";
  return fmt::format("#line {} {}", std::max(at->line, 1), c_string(place(source, *at).file));
}

void printer::write(block_writer& out, const definition& source, std::span<const stmt> given) {
  const std::string outer = out.directive;
  for (const stmt& each : given) {
    out.directive = line_directive(source, each.from);
    write_statement(out, source, each);
  }
  out.directive = outer;
}

void printer::write_statement(block_writer& out, const definition& source, const stmt& given) {
  const auto operand = [&](std::size_t k) { return expression(given.operands[k]); };
  const auto body = [&](std::size_t k) { write(out, source, given.bodies[k]); };
  const auto enclose = [&](const std::string& head) {
    out.open(head);
    body(0);
    out.close();
  };
  switch (given.is) {
    case stmt_kind::evaluate: return out.line(operand(0).code + ';');
    case stmt_kind::branch:
      for (std::size_t k = 0; k < given.bodies.size(); ++k) {
        const std::string test = k < given.operands.size() ? fmt::format("if ({})", operand(k).as_argument()) : "";
        k == 0 ? out.open(test) : out.reopen(test.empty() ? "else" : "else " + test);
        body(k);
      }
      return out.close();
    case stmt_kind::while_loop: return enclose(fmt::format("while ({})", operand(0).as_argument()));
    case stmt_kind::for_loop:
      return enclose(fmt::format("for ({}; {}; {})", operand(0).code, operand(1).code, operand(2).code));
    case stmt_kind::fill:
      return out.line(
          fmt::format("for ({0} = 0; {0} < {1}; ++{0}) {2};", operand(0).code, operand(1).code, operand(2).code));
    // Ferry's compiler finds what is independent by itself. A C compiler must be told.
    case stmt_kind::simd:
      if (target_ != target::native) return;
      return out.line(given.operands.empty() ? "FERRY_INDEPENDENT" : call_of("FERRY_SUM", {operand(0)}).code);
    case stmt_kind::reordered:
      if (target_ == target::native) return body(0);
      out.open("");
      out.line(R"c(_Pragma("clang fp reassociate(on)"))c");
      body(0);
      return out.close();
    case stmt_kind::leave_function:
      return out.line(given.operands.empty() ? "return;" : fmt::format("return {};", operand(0).as_argument()));
    case stmt_kind::leave_loop: return out.line("break;");
    case stmt_kind::next_trip: return out.line("continue;");
    case stmt_kind::label: return out.line(given.text + ":;");
    case stmt_kind::jump: return out.line(fmt::format("goto {};", given.text));
    case stmt_kind::verbatim: out.text.append(given.text) += '\n';
  }
}

std::string printer::statements(const definition& source, std::span<const stmt> given, int depth) {
  block_writer out{.depth = depth};
  write(out, source, given);
  return std::move(out.text);
}

std::string printer::head(const procedure& given) {
  std::vector<fragment> list;
  list.reserve(given.parameters.size() + 1);
  for (const declaration& each : given.parameters) list.push_back({declare(each)});
  if (passes_context()) {
    list.push_back({target_ == target::opencl   ? "__global int* ferry"
                    : target_ == target::native ? "const ferry_root* restrict ferry"
                                                : "const ferry_root* ferry"});
  }
  const definition& source = *given.source;
  std::string start = !source.is_exported ? "static" : source.prefix == "kernel" ? "__kernel" : source.prefix;
  if (!start.empty() && !start.ends_with(' ')) start += ' ';
  return fmt::format("{}{} {}({})", start, spell(given.result), given.symbol, list.empty() ? "void" : listed(list));
}

std::string printer::function(const procedure& given) {
  const definition& source = *given.source;
  block_writer out{.text = is_checked_ ? line_directive(source, &source.tree) + '\n' : ""};
  out.text += head(given) + " {\n";
  for (const declaration& each : given.locals) out.line(declare(each) + ';');
  write(out, source, given.body);
  return std::move(out.text) + '}';
}

std::string printer::file(const std::vector<const procedure*>& functions, bool with_prototypes) {
  std::vector<std::string> bodies;
  std::vector<std::string> prototypes;
  for (const procedure* each : functions) {
    bodies.push_back(function(*each));
    if (with_prototypes || each->is_recursive) prototypes.push_back(head(*each) + ';');
  }
  std::vector<std::string> sections;
  if (target_ == target::opencl)
    sections.emplace_back("#pragma OPENCL FP_CONTRACT OFF");  // so that it rounds as Python does
  if (uses_double_ && target_ == target::opencl) {
    sections.emplace_back(fmt::format("#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n{}#endif",
                                      names_double_ ? "" : "#else\n#define double float\n"));
  }
  if (!headers_.empty()) sections.push_back(fmt::format("#include <{}>", fmt::join(headers_, ">\n#include <")));
  const auto add_checks = [&](std::string_view name) { sections.push_back(find_helper(embedded::c_checks, name)); };
  if (is_checked_) add_checks(is_like_loop(target_) ? "Loops" : target_ == target::c99 ? "C99" : "OpenCL");
  if (is_like_loop(target_)) add_checks(target_ == target::native ? "Native" : "Kernels");
  sections.insert(sections.end(), structs_.begin(), structs_.end());
  sections.insert(sections.end(), helpers_.begin(), helpers_.end());
  for (const procedure* each : functions) {
    // A library or the compiler may know a function of the same name, and would have that one called.
    if (!is_checked_ || is_like_loop(target_) || each->is_kernel) continue;
    // A macro with arguments leaves members of that name alone, but OpenCL C has no variadic ones.
    sections.push_back(target_ == target::c99
                           ? fmt::format("#undef {0}\n#define {0}(...) ferry_own_{0}(__VA_ARGS__)", each->symbol)
                           : fmt::format("#undef {0}\n#define {0} ferry_own_{0}", each->symbol));
  }
  if (!prototypes.empty()) sections.push_back(fmt::format("{}", fmt::join(prototypes, "\n")));
  sections.insert(sections.end(), bodies.begin(), bodies.end());
  return fmt::format("{}\n", fmt::join(sections, "\n\n"));
}

}  // namespace ferry::transpile::code
