#include "array/numerics/parts.hpp"

namespace ferry::nd {

array as_inexact(operand x) {
  const dtype type = inexact_type(x.type());
  return cast(std::move(x), type);
}

array squared_magnitude(const array& x) { return is_complex(x.type()) ? square(real(x)) + square(imag(x)) : square(x); }

array clamped(operand x, operand lowest, operand highest) {
  return minimum(maximum(std::move(x), std::move(lowest)), std::move(highest));
}

array indices_along(const shape& sizes, int axis, const device& home) {
  shape line(sizes.size(), 1);
  line[axis] = sizes[axis];
  return iota(std::move(line), home);
}

array elements_at(const array& x, operand places) {
  const auto lock = lock_graph();
  const node_ptr flat = stored(operand(x.reshape({x.size()})).take());
  if (flat->places.strides[0] != 1) places = std::move(places) * flat->places.strides[0];
  if (flat->places.offset != 0) places = std::move(places) + flat->places.offset;
  return to_array(gathered_node(*flat, places.take()));
}

array with_rank(const array& x, int rank) {
  shape sizes = x.shape();
  sizes.insert(sizes.begin(), rank - x.rank(), 1);
  return x.reshape(std::move(sizes));
}

void check_one_axis(std::string_view function, std::string_view what, const shape& sizes) {
  if (sizes.size() != 1) refuse(function, "the {} have the shape {}; give them one axis", what, to_string(sizes));
}

void check_matrices(std::string_view function, const shape& sizes) {
  if (sizes.size() < 2) refuse(function, "the shape {} is no matrix's; give two axes or more", to_string(sizes));
}

void check_same_device(std::string_view function, const array& a, const array& b) {
  check_home(function, constant_node(false, {}, b.device()), a.device());
}

symbol times_stride(symbol index, std::int64_t stride) {
  return stride == 1 ? index : index * symbolic::parameter(stride);
}

}  // namespace ferry::nd
