#include "algorithms/sort_buffers.hpp"

#include "algorithms/skeletons.hpp"
#include "runtime/memory/storage.hpp"

namespace ferry::embedded {
extern const std::string_view sort_buffers_skeleton;
}

namespace ferry::algorithms {

sort_buffers::sort_buffers(runtime::device_call& loop, runtime::device_state& device, const detail::sequence& keys,
                           const detail::sequence& values, std::uint64_t elements, std::size_t note_bytes)
    : loop_(loop), device_(device), elements_(elements), arrays_{{{keys}, {values}}} {
  constexpr runtime::label purpose{"a sort's spare room"};
  for (array& each : arrays_) {
    if (each.users.element_size == 0) {
      loop.add_own_buffer(nullptr);
    } else {
      each.spare = device.pool().allocate(elements * each.users.element_size, purpose);
      each.placed = loop.add_own_vector(static_cast<runtime::storage&>(*each.users.storage));
    }
    loop.add_own_buffer(each.spare.handle());
  }
  notes_ = device.pool().allocate(note_bytes, purpose);
  loop.add_own_buffer(notes_.handle());
}

void sort_buffers::launch(std::size_t kernel, std::uint64_t groups, unsigned group, bool to_spare, std::uint64_t fifth,
                          std::uint64_t sixth) {
  const auto first = [&](int k) { return static_cast<std::uint64_t>(arrays_[k].users.first); };
  loop_.launch(kernel, {{groups, 1, 1}, {group, 1, 1}},
               {elements_, to_spare ? 1U : 0U, first(0), first(1), fifth, sixth}, elements_);
}

void sort_buffers::copy_back() {
  for (const array& each : arrays_) {
    const std::size_t size = each.users.element_size;
    if (size > 0) device_.driver().copy(each.spare.handle(), 0, each.placed, each.users.first * size, elements_ * size);
  }
}

std::string sort_prelude(const module::module& code, unsigned group, unsigned rows, unsigned at_once) {
  return define(code.settings) + define({{"group", group}, {"rows", rows}, {"at_once", at_once}}) +
         declare_bytes("ferry_value", code.settings.at("value_size"), code.settings.at("value_alignment"))
             .append(embedded::sort_buffers_skeleton);
}

}  // namespace ferry::algorithms
