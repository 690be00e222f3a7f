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

/// The start of DLManagedTensorVersioned, whose flags nanobind neither shows nor lets one set.
struct versioned_head {
  std::uint32_t major, minor;
  void* context;
  void (*deleter)(void*);
  std::uint64_t flags;
};

/// Null for a capsule of the old kind, which has none.
std::uint64_t* flags_in(nb::handle capsule) {
  constexpr const char* name = "dltensor_versioned";
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  return &static_cast<versioned_head*>(PyCapsule_GetPointer(capsule.ptr(), name))->flags;
}

/// Sets these, and gives all that are set.
std::uint64_t add_flags(nb::handle capsule, std::uint64_t added) {
  std::uint64_t* flags = flags_in(capsule);
  return flags == nullptr ? 0 : *flags |= added;
}

/// The caller copies a tensor that is read-only.
nd::array borrow(const nb::ndarray<nb::ro>& tensor, const device& home) {
  const dtype type = from_dlpack(tensor.dtype());
  nd::layout places{{tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim()},
                    {tensor.stride_ptr(), tensor.stride_ptr() + tensor.ndim()}};
  places.offset = -nd::place_range(places).begin;
  const std::shared_ptr<void> owner(new nb::ndarray<nb::ro>(tensor), [home](const nb::ndarray<nb::ro>* kept) {
    home.state().drain();  // its library may reuse the memory at once
    delete kept;
  });
  void* lowest = static_cast<std::byte*>(const_cast<void*>(tensor.data())) - places.offset * size_of(type);
  return released([&] { return nd::array::borrow(home, lowest, type, places, owner); });
}

}  // namespace

void bind_dlpack(nb::module_& core) {
  core.def("share", share);
  core.def("add_dlpack_flags", add_flags);
  core.def("borrow", borrow);
}

}  // namespace ferry::python
