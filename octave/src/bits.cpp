// bitand, bitor, bitxor and bitshift. A real counts as the uint64 that it converts to.
#include "host.hpp"
#include "operators.hpp"

namespace ferry::ocl {
namespace {

using nd::array;

/// These functions do not broadcast.
bool are_bit_operands(const call& given) {
  const auto fits = [&](int k) { return is_full_matrix(given[k]) && !given[k].iscomplex(); };
  return given.count() == 2 && fits(0) && fits(1) &&
         (given[0].numel() == 1 || given[1].numel() == 1 || given[0].dims() == given[1].dims());
}

template <nd::operation Op>
octave_value_list bitwise(const call& given) {
  if (!are_bit_operands(given) ||
      (given[0].isinteger() && given[1].isinteger() && type_of(given[0]) != type_of(given[1])))
    return through_host(given);
  const bool are_masks = given[0].islogical() && given[1].islogical();
  const dtype type = are_masks ? mask_type(given[0], given[1]) : common_class(given[0], given[1]);
  const dtype bits = is_integer(type) ? type : dtype::uint64;
  return wrap(nd::cast(nd::apply(Op, elements_as(bits, given[0]), elements_as(bits, given[1])), type), are_masks);
}

octave_value_list shifted(const call& given) {
  if (!are_bit_operands(given) || given[0].islogical()) return through_host(given);
  const array x = elements_of(given[0]);
  const dtype type = x.type();
  const auto width = static_cast<int>(8 * size_of(type));
  const int digits = type == dtype::float64   ? 53
                     : type == dtype::float32 ? 24
                                              : width - (is_signed_integer(type) ? 1 : 0);
  // A real keeps its sign, and its magnitude is shifted.
  const array bits = is_real(type) ? convert(nd::trunc(nd::abs(x)), dtype::uint64) : x;
  const array count = elements_as(dtype::int32, given[1]);
  const int most = (is_real(type) ? 64 : width) - 1;
  const array steps = nd::cast(nd::minimum(nd::abs(count), most), bits.type());
  array left = nd::where(count < digits, bits << steps, 0);
  if (is_real(type)) left = left & ((std::uint64_t{1} << digits) - 1);
  const array right = nd::where(count >= -most || is_signed_integer(type), bits >> steps, 0);
  const array result = nd::cast(nd::where(count > 0, left, right), type);
  return wrap(is_real(type) ? nd::where(x < 0, 0 - result, result) : result);
}

}  // namespace

void add_bit_functions(function_table& all) {
  all["bitand"] = bitwise<nd::operation::bit_and>;
  all["bitor"] = bitwise<nd::operation::bit_or>;
  all["bitxor"] = bitwise<nd::operation::bit_xor>;
  all["bitshift"] = shifted;
}

}  // namespace ferry::ocl
