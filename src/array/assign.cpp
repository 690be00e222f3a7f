// Writes nodes to memory.
#include "array/checks.hpp"
#include "array/fusion.hpp"
#include "array/strides.hpp"

namespace ferry::nd {
namespace {

/// Whether some element of the value depends on one that is written for another.
bool reads_elsewhere(const node& value, const runtime::storage& to, const layout& places) {
  const place_range written(places);
  bool found = false;
  for_each_node({&value}, [&](const node& each) {
    if (each.memory == nullptr) return;
    const runtime::storage& from = each.memory->get();
    if (&from != &to) {
      found |= from.is_exposed() && to.is_exposed();  // two handles may be one memory
    } else if (each.kind == node_kind::gathered) {
      found = true;
    } else {
      const place_range read(each.places);
      const bool is_same =
          each.places.offset == places.offset && steps_alike(stretched(each.places, places.shape), places);
      found |= !is_same && read.begin < written.end && written.begin < read.end;
    }
  });
  return found;
}

bool copy_as_bytes(runtime::storage& to, const layout& places, const node& value) {
  if (value.kind != node_kind::stored || !steps_alike(value.places, places)) return false;
  if (!is_row_major(places) && !is_column_major(places)) return false;
  if (&value.memory->get() == &to) return false;  // OpenCL refuses to copy elements onto themselves
  const std::size_t size = size_of(value.type);
  to.before_write();  // first, since it may move the value
  to.copy_from(value.memory->get(), value.places.offset * size, places.offset * size, value.size() * size);
  return true;
}

void store_together(const std::vector<node_ptr>& some) {
  const node& first = *some.front();
  std::vector<const node*> roots;
  std::vector<node_ptr> results;
  for (const node_ptr& each : some) {
    roots.push_back(each.get());
    results.push_back(fresh_node(each->type, first.dense_layout(), first.device()));
  }
  if (first.size() > 0) {
    fusion kernel(first.device(), first.shape, roots, {results.front()->places});
    kernel.begin_each(results.front()->places);
    const symbol place = kernel.place_in(results.front()->places);
    for (std::size_t k = 0; k < some.size(); ++k) store(results[k]->memory->get(), place, kernel.read(*some[k]));
    kernel.launch_each();
  }
  for (std::size_t k = 0; k < some.size(); ++k) some[k]->become(std::move(*results[k]));
}

}  // namespace

void store(std::vector<node_ptr> all) {
  const auto drop_stored = [&] {
    std::erase_if(all, [](const node_ptr& each) { return each->kind == node_kind::stored; });
  };
  for (drop_stored(); !all.empty(); drop_stored()) {
    const node& first = *all.front();
    std::vector<node_ptr> some{all.front()};
    std::vector<const node*> roots{&first};
    for (const node_ptr& each : all) {
      const bool is_alike =
          each->shape == first.shape && each->home == first.home && each->is_column_major == first.is_column_major;
      if (!is_alike || std::ranges::count(some, each) > 0) continue;
      roots.push_back(each.get());
      expense together = expense_of(roots);
      together.words += 2 * static_cast<int>(some.size());
      if (!fits_one_kernel(together, first.shape)) break;
      some.push_back(each);
    }
    store_together(some);
  }
}

void keep_if_recomputed(const node_ptr& x) {
  if (!x->was_computed || x->is_fleeting) return;
  std::int64_t elements_read = 0;
  for_each_node({x.get()}, [&](const node& each) {
    if (each.kind != node_kind::stored) return;
    const place_range places(each.places);
    elements_read += std::min(each.size(), places.end - places.begin);
  });
  const bool is_cheap = x->at_most.steps <= most_steps_to_repeat;
  if (is_cheap && (elements_read < x->size() || (x->kind == node_kind::cast && x->at_most.steps == 2))) return;
  try {
    store({x});
  } catch (const out_of_memory&) {  // NOLINT(bugprone-empty-catch): it can still be computed again
  }
}

node_ptr copy_of(node_ptr x, layout dense) {
  node_ptr copy = fresh_node(x->type, std::move(dense), x->device());
  write(copy->memory->get(), copy->places, std::move(x));
  return copy;
}

void write(runtime::storage& to, const layout& places, node_ptr value) {
  if (count_of(places.shape) == 0) return;
  if (reads_elsewhere(*value, to, places)) {
    layout dense = value->dense_layout();
    value = copy_of(std::move(value), std::move(dense));
  }
  if (copy_as_bytes(to, places, *value)) return;
  fusion kernel(to.home(), places.shape, {value.get()}, {places});
  kernel.begin_each(places);
  const element result = kernel.read(*value);
  store(to, kernel.place_in(places), result);
  value.reset();
  kernel.release(to);
  kernel.launch_each();
}

}  // namespace ferry::nd

void ferry::detail::assign_storage(storage_header& to, dtype type, nd::operand value) {
  const auto lock = nd::lock_graph();
  auto& memory = static_cast<runtime::storage&>(to);
  const auto count = static_cast<std::int64_t>(memory.used_bytes() / size_of(type));
  if (value.shape()[0] != count) {
    nd::refuse("ferry::vector",
               "{} elements were assigned to {}; give them the same length, or assign to an empty vector",
               value.shape()[0], count);
  }
  nd::node_ptr elements = nd::converted(value.take(), type);
  nd::check_home("ferry::vector", elements, memory.home());
  nd::write(memory, nd::row_major({count}), std::move(elements));
}
