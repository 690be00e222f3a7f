// Making arrays, and moving their elements in and out.
#include <cstring>

#include <ferry/detail/expression_types.hpp>

#include "array/checks.hpp"
#include "array/extracts.hpp"
#include "array/strides.hpp"
#include "array/variable.hpp"

namespace ferry::nd {
namespace {

void check_strides(std::string_view function, const layout& given) {
  if (given.strides.size() == given.shape.size()) return;
  refuse(function, "the shape {} has {} strides; give one for each axis", to_string(given.shape), given.strides.size());
}

/// Copies the elements of the axes from `axis` on, in row-major order.
void pack(const std::byte* from, const layout& places, std::size_t axis, std::int64_t size, std::byte*& to) {
  if (axis == places.shape.size()) {
    std::memcpy(to, from, size);
    to += size;
    return;
  }
  for (std::int64_t k = 0; k < places.shape[axis]; ++k)
    pack(from + k * places.strides[axis] * size, places, axis + 1, size, to);
}

}  // namespace

operand::operand(const array& value) {
  const auto lock = lock_graph();
  contents_ = value.variable_->read(value.view_);
}

operand::operand(array&& value) : operand(value) { value.variable_.reset(); }
operand::operand(const scalar& value) : contents_(constant_node(value)) {}

operand::operand(detail::storage_header* storage, dtype type, std::int64_t count)
    : contents_(storage == nullptr
                    ? fresh_node(type, row_major({0}), device())
                    : snapshot_node(static_cast<runtime::storage&>(*storage), type, row_major({count}), nullptr)) {}

dtype operand::type() const noexcept { return contents_->type; }
const shape& operand::shape() const noexcept { return contents_->shape; }

array::array(operand contents) {
  const auto lock = lock_graph();
  variable_ = std::make_shared<variable>(with_home(std::move(contents)));
  view_ = variable_->whole;
  note_contents(variable_);
}

dtype array::type() const noexcept { return variable_->type; }
device array::device() const noexcept { return variable_->home; }

void array::check_count(std::size_t count, const nd::shape& sizes) {
  if (static_cast<std::int64_t>(count) == count_of(sizes)) return;
  refuse("from_host", "{} values do not make the shape {}; give {}", count, to_string(sizes), count_of(sizes));
}

array array::from_host(const void* data, dtype type, const nd::layout& where, const ferry::device& home) {
  check_strides("from_host", where);
  const bool by_columns = is_column_major(where);
  node_ptr made = fresh_node(type, by_columns ? column_major(where.shape) : row_major(where.shape), home);
  runtime::storage& memory = made->memory->get();
  const auto size = static_cast<std::int64_t>(size_of(type));
  const std::byte* first = static_cast<const std::byte*>(data) + where.offset * size;
  std::vector<std::byte> packed;
  if (!by_columns && !is_row_major(where) && memory.bytes() > 0) {
    packed.resize(memory.bytes());
    std::byte* next = packed.data();
    pack(std::exchange(first, next), where, 0, size, next);
  }
  memory.write(0, memory.bytes(), first);
  return to_array(std::move(made));
}

array array::borrow(const ferry::device& home, void* handle, dtype type, const nd::layout& where,
                    std::shared_ptr<void> owner) {
  check_strides("borrow", where);
  const place_range used(where);
  if (used.begin < 0) refuse("borrow", "its elements start {} before the handle; pass the lowest address", -used.begin);
  std::unique_ptr<runtime::storage> memory(
      static_cast<runtime::storage*>(detail::borrow_storage(home, handle, used.end, size_of(type))));
  return {std::make_shared<variable>(std::move(memory), type, where, std::move(owner)), where};
}

void array::assign(operand value) {
  const auto lock = lock_graph();
  check_broadcasts_to("assign", value.shape(), shape());
  check_writable(view_);
  node_ptr contents = detail::as_type(std::move(value), type()).take();
  check_home("assign", contents, device());
  if (contents->kind == node_kind::constant) contents = constant_node(contents->value, shape(), device());
  variable_->write(view_, std::move(contents));
}

void array::to_host(void* to) const {
  if (size() == 0) return;
  const auto lock = lock_graph();
  node_ptr contents = variable_->read(view_);
  if (!contents->is_column_major) contents = stored(std::move(contents));
  if (contents->kind != node_kind::stored || !is_row_major(contents->places))
    contents = copy_of(contents, row_major(shape()));
  contents->memory->get().read(contents->places.offset * size_of(type()), size() * size_of(type()), to);
}

void array::to_host_as(dtype type, void* to) const { (type == this->type() ? alias() : cast(*this, type)).to_host(to); }

scalar array::item() const {
  if (size() != 1)
    refuse("item", "the shape {} has {} elements; choose one, or reduce them", to_string(shape()), size());
  std::array<std::byte, 16> bytes{};
  to_host(bytes.data());
  return {type(), bytes.data()};
}

void array::evaluate() const { nd::evaluate({this}); }

void evaluate(const std::vector<const array*>& arrays) {
  const auto lock = lock_graph();
  std::vector<node_ptr> all;
  all.reserve(arrays.size());
  for (const array* each : arrays) all.push_back(each->variable_->read(each->variable_->whole));
  store(std::move(all));
}

stored_elements array::in_memory(bool will_write) const {
  const auto lock = lock_graph();
  enter_graph(variable_->graph);
  if (will_write || variable_->has_own_storage()) {
    runtime::storage& own = variable_->own_storage();
    if (will_write) own.before_write();
    return {&own, view_, variable_};
  }
  const node_ptr contents = stored(variable_->read(view_));
  return {&contents->memory->get(), contents->places, contents->memory};
}

array full(shape sizes, const scalar& value, const device& home) {
  return to_array(constant_node(value, std::move(sizes), home));
}

array iota(shape sizes, const device& home) { return to_array(places_node(row_major(std::move(sizes)), home)); }

array to_device(operand value, const device& home) {
  const auto lock = lock_graph();
  node_ptr contents = value.take();
  if (contents->kind == node_kind::constant) return full(contents->shape, contents->value, home);
  if (contents->home == home) return to_array(std::move(contents));
  const layout dense = contents->dense_layout();
  contents = stored(std::move(contents));
  if (!steps_alike(contents->places, dense)) contents = copy_of(contents, dense);
  node_ptr moved = fresh_node(contents->type, dense, home);
  write(moved->memory->get(), dense, std::move(contents));
  return to_array(std::move(moved));
}

}  // namespace ferry::nd
