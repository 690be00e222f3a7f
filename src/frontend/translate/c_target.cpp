#include "frontend/translate/c_target.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

namespace ferry::frontend {
namespace {

const c_type word_type = c_type::integer(32, true);
const c_type size_type = c_type::integer(64, true);

c_expression opencl_query(const char* what, std::int64_t axis) {
  return {fmt::format("get_{}({})", what, axis), size_type};
}

c_expression cuda_variable(const char* name, std::int64_t axis) {
  return {fmt::format("{}.{}", name, "xyz"[axis]), word_type};
}

constexpr std::string_view opencl_real_add =
    R"(static inline {0} ferry_atomic_add_{0}(volatile __global {0}* place, {0} value) {{
  for ({1} expected = 0;;) {{
    const {1} seen = {2}((volatile __global {1}*)place, expected, as_{1}(as_{0}(expected) + value));
    if (seen == expected) return as_{0}(seen);
    expected = seen;
  }}
}}
)";

constexpr std::string_view part_swap =
    R"(static {0}inline uint {1}(volatile {2}{3}* place, uint expected, uint value) {{
  const uint byte = (size_t)place & 3, shift = 8 * byte;
  {2}uint* word = ({2}uint*)(({2}uchar*)place - byte);
  for (uint others = 0;;) {{
    const uint seen = {4}(word, others | expected << shift, others | value << shift);
    if (({3})(seen >> shift) != expected || seen == (others | expected << shift)) return ({3})(seen >> shift);
    others = seen & ~((uint)({3})-1 << shift);
  }}
}}
)";

}  // namespace

std::string c_target::space(module::address_space where) const {
  const std::string word = module::space_name(where);
  return is_cuda_ || word.empty() ? "" : "__" + word + " ";
}

c_expression c_target::index(unsigned number) const {
  const unsigned axis = number % 3;
  if (!is_cuda_) return opencl_query(std::array{"global_id", "local_id", "group_id"}[number / 3], axis);
  const c_expression local = cuda_variable("threadIdx", axis);
  const c_expression group = cuda_variable("blockIdx", axis);
  if (number >= 3) return converted(number < 6 ? local : group, size_type);
  return infix(infix(converted(group, size_type), "*", cuda_variable("blockDim", axis), size_type), "+", local,
               size_type);
}

c_expression c_target::grid_word(std::int64_t word) const {
  using block = module::argument_block;
  const std::int64_t axis = word % 3;
  if (word >= block::rank) {
    if (!is_cuda_) return converted({"get_work_dim()", word_type}, size_type);
    return converted({"gridDim.z * blockDim.z > 1 ? 3 : gridDim.y * blockDim.y > 1 ? 2 : 1", {}, binding::choice},
                     size_type);
  }
  if (!is_cuda_) return opencl_query(std::array{"global_size", "local_size", "global_offset"}.at(word / 3), axis);
  if (word >= block::offset) return integer_literal(llvm::APInt(64, 0), size_type);
  const c_expression group = cuda_variable("blockDim", axis);
  if (word >= block::group) return converted(group, size_type);
  return infix(converted(cuda_variable("gridDim", axis), size_type), "*", group, size_type);
}

std::optional<c_expression> c_target::group_count(const c_expression& a, const c_expression& b) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (a.text == grid_word(axis).text && b.text == grid_word(module::argument_block::group + axis).text)
      return is_cuda_ ? converted(cuda_variable("gridDim", axis), size_type) : opencl_query("num_groups", axis);
  }
  return std::nullopt;
}

c_expression c_target::real_literal(const llvm::ConstantFP& number) const {
  const llvm::APFloat& value = number.getValueAPF();
  const c_type type = c_type::of(*number.getType(), false);
  if (!value.isFinite())
    return same_bits(integer_literal(value.bitcastToAPInt(), c_type::integer(type.bits, true)), type);
  // These are the fewest digits that give the same number back.
  std::string text =
      type.bits == 32 ? fmt::format("{}", value.convertToFloat()) : fmt::format("{}", value.convertToDouble());
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return {text + (type.bits == 32 ? "f" : ""), type, value.isNegative() ? binding::prefix : binding::whole};
}

c_expression c_target::same_bits(const c_expression& value, c_type type) const {
  if (value.type.is_real() == type.is_real()) return value;
  if (value.before_cast != nullptr && value.before_cast->type.is_real() == type.is_real() &&
      value.before_cast->type.bits == type.bits) {
    return *value.before_cast;
  }
  if (!type.is_real()) type = c_type::integer(type.bits, type.bits == 32);
  const char* of_cuda = type.bits == 32  ? type.is_real() ? "__uint_as_float" : "__float_as_uint"
                        : type.is_real() ? "__longlong_as_double"
                                         : "(long)__double_as_longlong";
  return {.text = fmt::format("{}({})", is_cuda_ ? of_cuda : "as_" + type.name(), value.text),
          .type = type,
          .binds = binding::prefix,
          .before_cast = std::make_shared<const c_expression>(value)};
}

std::string c_target::function(const std::string& name, unsigned bits) const {
  llvm::StringRef fast = name;
  if (!is_cuda_) return name;
  if (name == "popcount") return bits <= 32 ? "__popc" : "__popcll";
  if (name == "clz") return bits <= 32 ? "__clz" : "__clzll";
  if (name == "mul_hi") return "__umul64hi";
  if (!fast.consume_front("native_")) return name;
  if (fast == "exp2" || fast == "sqrt") return fast.str() + "f";
  return fmt::format("__{}f", fast == "divide" ? "fdivide" : fast == "powr" ? "pow" : fast.str());
}

void c_target::require(const std::string& text) {
  if (!llvm::is_contained(required_, text)) required_.push_back(text);
}

std::string c_target::aliasing(c_type type) {
  std::string name = "ferry_any_" + type.name();
  require(fmt::format("typedef {} __attribute__((may_alias)) {};\n", type.name(), name));
  return name;
}

c_expression c_target::hidden(const c_expression& product) {
  if (!is_cuda_) return product;
  require(R"(// NVIDIA's compiler (13.0) may add products of 8 or 16 bits in 32, unless it cannot see them.
static __device__ inline ulong ferry_hidden(ulong value) {
  asm("mov.b64 %0, %0;" : "+l"(value));
  return value;
}
)");
  return converted({"ferry_hidden(" + product.text + ")", size_type}, product.type);
}

std::string c_target::swap_of_part(c_type type, module::address_space where) {
  std::string name = fmt::format("ferry_swap_{}_{}", is_cuda_ ? "any" : module::space_name(where), type.name());
  require(fmt::format(part_swap, is_cuda_ ? "__device__ " : "", name, space(where), type.name(),
                      atomic("cmpxchg", word_type, where).first));
  return name;
}

std::pair<std::string, std::string> c_target::atomic(llvm::StringRef operation, c_type type,
                                                     module::address_space where) {
  if (type.bits < 32) {
    const c_type part = c_type::integer(type.bits, true);
    return {swap_of_part(part, where), part.name()};
  }
  if (is_cuda_) {
    const std::string name = llvm::StringSwitch<std::string>(operation)
                                 .Case("fadd", "Add")
                                 .Case("xchg", "Exch")
                                 .Case("cmpxchg", "CAS")
                                 .Default(operation.take_front().upper() + operation.drop_front().str());
    return {"atomic" + name, type.bits == 64 && !type.is_real() ? "unsigned long long" : type.name()};
  }
  if (type.bits == 64) require("#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n");
  const std::string family = type.bits == 64 ? "atom_" : "atomic_";
  if (!type.is_real()) return {family + operation.str(), type.name()};
  require(fmt::format(opencl_real_add, type.name(), c_type::integer(type.bits, true).name(), family + "cmpxchg"));
  return {"ferry_atomic_add_" + type.name(), type.name()};
}

std::string c_target::preamble(bool uses_double) const {
  std::string text;
  if (is_cuda_) {
    for (const char* name : {"char", "short", "int", "long"}) text += fmt::format("typedef unsigned {0} u{0};\n", name);
  } else if (uses_double) {
    text = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
  }
  return text + llvm::join(required_, "");
}

}  // namespace ferry::frontend
