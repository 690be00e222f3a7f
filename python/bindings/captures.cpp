#include "captures.hpp"

#include <fmt/format.h>

#include "array/strides.hpp"
#include "definitions.hpp"
#include "translated/loop.hpp"

namespace ferry::python {
namespace {

void add_array(std::vector<std::uint64_t>& root, const capture& given) {
  const nd::layout& places = given.array != nullptr ? given.stored.layout : given.places;
  if (given.memory) {
    const nd::place_range used(places);
    root.insert(root.end(), {given.bytes().first, static_cast<std::uint64_t>(used.end - used.begin), 0,
                             static_cast<std::uint64_t>(-used.begin)});
  } else {
    translated::add_stored(root, given.stored);
  }
  root.insert(root.end(), places.shape.begin(), places.shape.end());
  root.insert(root.end(), given.places.strides.begin(), given.places.strides.end());
}

bool is_read_only(const capture& given) {
  for (int axis = 0; axis < given.kind.rank; ++axis) {
    if (given.places.shape[axis] > 1 && given.places.strides[axis] == 0)
      return std::ranges::count(given.places.shape, 0) == 0;
  }
  return given.memory && (*given.memory)->readonly != 0;
}

}  // namespace

bool is_small(std::int64_t number) { return number >= -transpile::small_limit && number <= transpile::small_limit; }

capture::capture(nb::handle value) {
  is_usable = !is_large_integer(value);
  if (!is_usable) return;
  if (const std::optional<nd::scalar> plain = to_scalar(value)) {
    number = *plain;
    kind = {.type = plain->type(), .is_plain = true};
    kind.is_small = kind.type == dtype::int64 && is_small(plain->as<std::int64_t>());
    return;
  }
  std::optional<dtype> type;
  if (PyObject_CheckBuffer(value.ptr()) != 0) {
    const buffer& held = memory.emplace(value);
    type = held.type();
    if (!held.is_aligned()) type.reset();
    if (type) places = held.layout();
    if (type && held->ndim == 0) number = nd::scalar(*type, held->buf);
  } else if (nb::try_cast(value, array) && array != nullptr) {
    type = array->type();
    places = array->layout();
  }
  is_usable = type.has_value();
  const auto rank = static_cast<int>(places.shape.size());
  kind = {.type = type.value_or(dtype::boolean),
          .is_array = rank > 0,
          .is_small = rank > 0 && std::ranges::all_of(places.shape, is_small),
          .rank = rank};
  for (int axis = 0; axis < rank; ++axis) {
    if (places.strides[axis] == 1) unit_axis = axis;
  }
}

std::pair<std::uintptr_t, std::uintptr_t> capture::bytes() const {
  const nd::place_range used(memory ? places : stored.layout);
  const auto start = std::bit_cast<std::uintptr_t>(memory ? (*memory)->buf : stored.storage->host_data);
  return {start + used.begin * size_of(kind.type), start + used.end * size_of(kind.type)};
}

signature::signature(nb::handle described, const nb::list& values)
    : non_negative_(nb::cast<std::vector<polynomial>>(described.attr("non_negative"))),
      apart_(nb::cast<decltype(apart_)>(described.attr("apart"))) {
  for (const nb::handle name : described.attr("names")) {
    const capture given(values[slots.size()]);
    slots.emplace_back(given.kind).name = to_text(name);
    unit_axes_.push_back(given.unit_axis);
  }
}

bool signature::capture_all(const nb::list& values, captures& into) const {
  for (const nb::handle each : values) {
    const transpile::slot& wanted = slots[into.size()];
    const int unit_axis = unit_axes_[into.size()];
    const capture& given = into.emplace_back(each);
    if (!given.is_usable || given.kind.type != wanted.type || given.kind.is_plain != wanted.is_plain ||
        given.kind.rank != wanted.rank || given.unit_axis != unit_axis || (wanted.is_small && !given.kind.is_small))
      return false;
  }
  return std::ranges::all_of(non_negative_, [&](const polynomial& terms) {
    long double sum = 0;
    for (const auto& [coefficient, factors] : terms) {
      long double term = coefficient;
      for (const auto [slot, field] : factors) {
        const nd::layout& places = into[slot].places;
        const std::size_t rank = places.shape.size();
        term *= rank == 0      ? into[slot].number.as<std::int64_t>()
                : field < rank ? places.shape[field]
                               : places.strides[field - rank];
      }
      sum += term;
    }
    return sum >= 0;
  });
}

bool signature::place(captures& given, std::optional<device>& target) const {
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (!target && given[k].array != nullptr && device().is_automatic()) target = given[k].array->device();
    if (is_written[k] && is_read_only(given[k]))
      throw argument_error(fmt::format("the code writes to '{}', which is read-only; give it a copy", slots[k].name));
  }
  // Those that are written come first, since that may move the elements that another view of them reads.
  for (const bool writes : {true, false}) {
    for (std::size_t k = 0; k < given.size(); ++k) {
      capture& each = given[k];
      if (each.array == nullptr || is_written[k] != writes) continue;
      each.stored = each.array->in_memory(writes);
      // A lazy copy of a view is stored with that view's strides, and the code expects the array's own.
      if (!nd::steps_alike(each.stored.layout, each.places)) each.stored = each.array->in_memory(true);
    }
  }
  return std::ranges::none_of(apart_, [&](const auto& pair) {
    const auto [a_begin, a_end] = given[pair.first].bytes();
    const auto [b_begin, b_end] = given[pair.second].bytes();
    return std::max(a_begin, b_begin) < std::min(a_end, b_end);
  });
}

std::vector<std::uint64_t> signature::root_of(const captures& given) const {
  std::vector<std::uint64_t> root;
  root.reserve(source::generated_loop::probe_words + 8 * given.size());
  root.resize(source::generated_loop::probe_words);
  for (const capture& each : given)
    each.kind.is_array ? add_array(root, each) : translated::add_number(root, each.kind, each.number.data());
  return root;
}

}  // namespace ferry::python
