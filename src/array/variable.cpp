#include "array/variable.hpp"

#include "array/extracts.hpp"
#include "array/strides.hpp"

namespace ferry::nd {
namespace {

/// `part` has only elements of `all`.
node_ptr in_range_of(const node& all, node_ptr part) {
  part->range = all.range;
  return part;
}

}  // namespace

variable::variable(node_ptr contents)
    : type(contents->type),
      home(contents->device()),
      graph(contents->graph),
      whole(contents->dense_layout()),
      shared_(contents->is_fleeting ? copy_of(contents, whole) : std::move(contents)) {}

variable::variable(std::unique_ptr<runtime::storage> borrowed, dtype element_type, layout places,
                   std::shared_ptr<void> lender)
    : type(element_type),
      home(borrowed->home()),
      graph(present_graph()),
      whole(std::move(places)),
      lender_(std::move(lender)),
      own_(std::move(borrowed)) {}

bool variable::is_whole(const layout& view) const { return view.offset == whole.offset && steps_alike(view, whole); }

void variable::store_whole() {
  if (shared_->kind != node_kind::stored && steps_alike(shared_->dense_layout(), whole)) store({shared_});
  if (shared_->kind != node_kind::stored || !steps_alike(shared_->places, whole))
    shared_ = in_range_of(*shared_, copy_of(shared_, whole));
}

node_ptr variable::read(const layout& view) {
  enter_graph(graph);
  if (own_ != nullptr) return snapshot_node(*own_, type, view, shared_from_this());
  if (is_whole(view)) {
    keep_if_recomputed(shared_);
    return shared_;
  }
  if (shared_->kind == node_kind::constant) return constant_node(shared_->value, view.shape, home);
  store_whole();
  layout places = view;
  places.offset += shared_->places.offset;
  return in_range_of(*shared_, stored_node(shared_->memory, type, std::move(places)));
}

node_ptr variable::shared_contents() const {
  enter_graph(graph);
  return shared_;
}

void variable::detach() {
  if (shared_->kind == node_kind::stored) {
    shared_ = in_range_of(*shared_, copy_of(shared_, whole));
  } else {
    store({shared_});
  }
}

runtime::storage& variable::own_storage() {
  enter_graph(graph);
  if (own_ != nullptr) {
    detach_extracts_of(*own_);
  } else if (shared_->kind == node_kind::stored && shared_->largest_source == shared_->size()) {
    detach_extracts_of(shared_->memory->get());
  }
  if (own_ != nullptr) return *own_;
  store_whole();
  const bool is_alone = shared_.use_count() == 1 && shared_->memory.use_count() == 1;
  if (is_alone && shared_->memory->get().bytes() == shared_->size() * size_of(type)) own_ = shared_->memory->give_up();
  if (own_ == nullptr) own_ = copy_of(shared_, whole)->memory->give_up();
  shared_.reset();
  return *own_;
}

void variable::write(const layout& view, node_ptr value) {
  enter_graph(graph);
  // Others may hold the address of a storage, or be about to write to it, so a storage is never replaced.
  if (own_ == nullptr && is_whole(view) && value->shape == whole.shape && value->home && !value->is_fleeting) {
    if (!steps_alike(value->dense_layout(), whole)) {
      // What is computed from this variable must take its order, and not the value's.
      value = pending_node("assign", node_kind::cast, type, {std::move(value)});
      value->is_column_major = !is_row_major(whole);
    }
    shared_ = std::move(value);
    note_contents(shared_from_this());
  } else {
    nd::write(own_storage(), view, std::move(value));
  }
}

}  // namespace ferry::nd
