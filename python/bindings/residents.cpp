#include <deque>
#include <ferry/resident.hpp>

#include "values.hpp"

namespace ferry::python {
namespace {

std::span<const std::byte> bytes_of(const buffer& held) {
  if (PyBuffer_IsContiguous(held.operator->(), 'A') == 0)
    throw argument_error(
        "resident takes contiguous arrays, since all from the first element to the last travels; pass the array's "
        "base");
  return {static_cast<const std::byte*>(held->buf), static_cast<std::size_t>(held->len)};
}

/// It holds the arrays' buffers, so they can be neither freed nor resized.
class resident_arrays {
 public:
  explicit resident_arrays(const nb::tuple& arrays) {
    std::vector<detail::storage_finder> finders;
    for (const nb::handle each : arrays) finders.push_back(detail::finder_for(bytes_of(buffers_.emplace_back(each))));
    keep_ = released([&] { return std::make_unique<resident>(std::move(finders), detail::from_finders()); });
  }

  void move(nb::handle array, bool to_host) {
    const buffer held(array);
    const std::span<const std::byte> part = bytes_of(held);
    released([&] { to_host ? keep_->fetch(part) : keep_->push(part); });
  }

  void release() {
    const std::deque<buffer> held = std::move(buffers_);
    released([&] { keep_->release(); });
  }

 private:
  std::deque<buffer> buffers_;
  std::unique_ptr<resident> keep_;
};

}  // namespace

void bind_residents(nb::module_& core) {
  nb::class_<resident_arrays>(core, "Resident")
      .def(nb::init<const nb::tuple&>())
      .def("move", &resident_arrays::move)
      .def("release", &resident_arrays::release);
}

}  // namespace ferry::python
