#include "recorder/printer.hpp"

#include <fmt/format.h>

#include <iterator>

#include "module/hooks.hpp"

namespace ferry::recorder {
namespace {

constexpr std::string_view end_of_hook = "  FERRY_END_HOOK\n}\n";

const char* c_type(dtype type) {
  constexpr std::array names{"int",  "char", "uchar", "short", "ushort", "int",
                             "uint", "long", "ulong", "float", "double"};
  return names.at(static_cast<int>(type));
}

const char* unsigned_type(dtype type) { return size_of(type) == 8 ? "ulong" : "uint"; }
const char* memory_type(dtype type) {
  constexpr std::array names{"ferry_u8",  "ferry_u8",  "ferry_u8",  "ferry_u16", "ferry_u16", "ferry_u32",
                             "ferry_u32", "ferry_u64", "ferry_u64", "ferry_f32", "ferry_f64"};
  return names.at(static_cast<int>(type));
}

/// Leaves nothing undefined, so that devices agree and a CPU does not trap. The form takes the two operands, the
/// symbol, their unsigned type, and their width.
const char* form_for_integers(std::string_view symbol, dtype type) {
  if (symbol == "+" || symbol == "-" || symbol == "*") return "({3})t{0} {2} ({3})t{1}";
  if (symbol == "<<") return "({3})t{1} < {4} ? ({3})t{0} << t{1} : 0";
  if (symbol == ">>") return "({3})t{1} < {4} ? t{0} >> t{1} : t{0} < 0 ? -1 : 0";
  if (symbol != "/" && symbol != "%") return "t{0} {2} t{1}";
  if (!is_signed_integer(type)) return "t{1} == 0 ? 0 : t{0} {2} t{1}";
  return symbol == "/" ? "t{1} == 0 ? 0 : t{1} == -1 ? -({3})t{0} : ({3})(t{0} / t{1})"
                       : "t{1} == 0 || t{1} == -1 ? 0 : t{0} % t{1}";
}

std::string conversion_text(int term, dtype from, dtype to) {
  if (is_integer(from) && size_of(from) <= 2 && is_integer(to) && size_of(to) >= 4)
    return fmt::format("ferry_hidden_{}(t{})", unsigned_type(to), term);
  if (!is_real(from) || !is_integer(to) || to == dtype::int32) return fmt::format("t{}", term);
  // Through long, so that a real wraps into a small integer alike everywhere.
  return to == dtype::uint64 ? fmt::format("t{0} < 0 ? (ulong)(long)t{0} : (ulong)t{0}", term)
                             : fmt::format("(long)t{}", term);
}

std::string real_from_bits(dtype type, std::string_view bits) {
  return fmt::format("as_{}(({}){})", c_type(type), unsigned_type(type), bits);
}

std::string computation_text(const step& now, dtype given) {
  const std::string_view operation = now.operation();
  const auto [a, b, c] = now.operands;
  if (operation == "convert") return conversion_text(a, given, now.type);
  if (operation == "reinterpret") {
    if (is_real(given)) return fmt::format("as_{}(t{})", unsigned_type(given), a);
    return is_real(now.type) ? real_from_bits(now.type, fmt::format("t{}", a)) : fmt::format("t{}", a);
  }
  if (operation == "?") return fmt::format("t{} ? t{} : t{}", a, b, c);
  if (now.is_call())
    return now.arity() == 1 ? fmt::format("{}(t{})", operation, a) : fmt::format("{}(t{}, t{})", operation, a, b);
  if (now.arity() == 1)
    return fmt::format("{}({})t{}", operation,
                       is_real(given) || operation == "!" ? c_type(given) : unsigned_type(given), a);
  return fmt::format(fmt::runtime(is_real(given) ? "t{0} {2} t{1}" : form_for_integers(operation, given)), a, b,
                     operation, unsigned_type(given), 8 * size_of(given));
}

std::string element_text(const step& access) {
  return fmt::format("FERRY_AT({}, {}, t{} * {}, 0)", memory_type(access.type), access.value, access.operands[0],
                     size_of(access.type));
}

std::string private_text(const step& access) {
  return fmt::format("FERRY_PRIVATE_AT({}, a{}, {})", memory_type(access.type), access.operands[1], access.value);
}

std::string head_text(const step& hook) {
  const auto [name, takes_indices, pointers, counts] = module::signature_of(static_cast<detail::hook_kind>(hook.value));
  const int indices = indices_of(hook);
  std::string text = fmt::format("FERRY_FUNCTION void ferry_{}(FERRY_PARAMETERS", name);
  for (int k = 0; k < indices + pointers + counts; ++k)
    text += fmt::format(", {} a{}", k >= indices && k < indices + pointers ? "uchar*" : "long", k);
  return text + ") {\n  FERRY_BEGIN_HOOK\n";
}

std::string step_text(const tape& steps, std::size_t number) {
  const step& now = steps[number];
  const int a = now.operands[0];
  const auto define = [&](const std::string& value) {
    return now.type == dtype::boolean ? fmt::format("  int t{} = 0 != ({});\n", number, value)
                                      : fmt::format("  {0} t{1} = ({0})({2});\n", c_type(now.type), number, value);
  };
  switch (now.what) {
    case action::begin_hook: return std::string(number == 0 ? "" : end_of_hook) + head_text(now);
    case action::argument: return define(fmt::format("a{}", now.value));
    case action::read_argument: return define(private_text(now));
    case action::write_argument: return fmt::format("  {} = t{};\n", private_text(now), a);
    case action::parameter: {
      const std::string word = fmt::format("FERRY_SCALAR({})", now.value);
      return define(is_real(now.type) ? real_from_bits(now.type, word) : word);
    }
    case action::literal:
      return define(is_real(now.type)
                        ? real_from_bits(now.type, fmt::format("{:#x}ul", static_cast<std::uint64_t>(now.value)))
                        : fmt::format("{}l", now.value));
    case action::compute: return define(computation_text(now, steps[a].type));
    case action::load: return define(element_text(now));
    case action::store: return fmt::format("  {} = t{};\n", element_text(now), now.operands[1]);
    case action::add:
      return fmt::format("  ferry_atomic_{}add_{}(&{}, ({})t{});\n", is_real(now.type) ? "f" : "",
                         atomic_kind(now.type), element_text(now),
                         is_real(now.type) ? c_type(now.type) : unsigned_type(now.type), now.operands[1]);
    case action::load_atomically:
      return define(fmt::format("FERRY_ATOMIC_LOAD({}, &{})", atomic_kind(now.type), element_text(now)));
    case action::compare_exchange:
      return define(fmt::format("ferry_atomic_cmpxchg_{}(&{}, t{}, t{})", atomic_kind(now.type), element_text(now),
                                now.operands[1], now.operands[2]));
    case action::assign: return fmt::format("  t{} = t{};\n", a, now.operands[1]);
    case action::begin_if: return fmt::format("  if (t{}) {{\n", a);
    case action::begin_loop: return "  for (;;) {\n";
    case action::leave_loop_unless: return fmt::format("  if (!t{}) break;\n  FERRY_BACK_EDGE(unlisted, 0);\n", a);
    case action::end_block: break;
  }
  return "  }\n";
}

}  // namespace

int indices_of(const step& begin_hook) {
  return module::signature_of(static_cast<detail::hook_kind>(begin_hook.value)).takes_indices ? begin_hook.operands[0]
                                                                                              : 0;
}

std::string atomic_kind(dtype type) { return fmt::format("{}{}", is_real(type) ? 'f' : 'u', 8 * size_of(type)); }

std::string text_of(const tape& steps) {
  std::string text;
  for (std::size_t number = 0; number < steps.size(); ++number) text += step_text(steps, number);
  return text += end_of_hook;
}

}  // namespace ferry::recorder
