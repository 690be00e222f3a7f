// Memory that is shared with other array libraries, on the host or a CUDA device.
#include <nanobind/ndarray.h>

#include "array/strides.hpp"
#include "runtime/devices/device_state.hpp"
#include "values.hpp"

namespace ferry::python {
namespace {

nb::dlpack::dtype to_dlpack(dtype type) {
  using code = nb::dlpack::dtype_code;
  const code kind = is_complex(type)          ? code::Complex
                    : is_real(type)           ? code::Float
                    : is_signed_integer(type) ? code::Int
                    : is_integer(type)        ? code::UInt
                                              : code::Bool;
  return {static_cast<std::uint8_t>(kind), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

dtype from_dlpack(nb::dlpack::dtype given) {
  for (int k = 0; k <= static_cast<int>(dtype::complex128); ++k) {
    if (to_dlpack(static_cast<dtype>(k)) == given) return static_cast<dtype>(k);
  }
  throw argument_error("from_dlpack: Ferry has no such type of element; convert it to float32 first");
}

nb::ndarray<nb::array_api> share(const nd::array& x, int device_type, int device_number) {
  auto held = std::make_unique<nd::stored_elements>(released([&] { return x.in_memory(true); }));
  auto* start = static_cast<std::byte*>(released([&] {
    void* handle = detail::native_handle_of(*held->storage);
    synchronize(x.device());
    return handle;
  }));
  const nd::layout places = held->layout;
  const std::vector<std::size_t> sizes(places.shape.begin(), places.shape.end());
  const nb::capsule owner(held.release(), [](void* kept) noexcept { delete static_cast<nd::stored_elements*>(kept); });
  return {start == nullptr ? nullptr : start + places.offset * size_of(x.type()),
          sizes.size(),
          sizes.data(),
          owner,
          places.strides.data(),
          to_dlpack(x.type()),
          device_type,
          device_number};
}

nd::array borrow(const nb::ndarray<>& tensor, const device& home) {
  const dtype type = from_dlpack(tensor.dtype());
  nd::layout places{{tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim()},
                    {tensor.stride_ptr(), tensor.stride_ptr() + tensor.ndim()}};
  places.offset = -nd::reach(places).begin;
  const std::shared_ptr<void> owner(new nb::ndarray<>(tensor), [home](const nb::ndarray<>* kept) {
    home.state().drain();  // its library may reuse the memory at once
    delete kept;
  });
  void* lowest = static_cast<std::byte*>(tensor.data()) - places.offset * size_of(type);
  return released([&] { return nd::array::borrow(home, lowest, type, places, owner); });
}

}  // namespace

void bind_dlpack(nb::module_& core) {
  core.def("share", share);
  core.def("borrow", borrow);
}

}  // namespace ferry::python
