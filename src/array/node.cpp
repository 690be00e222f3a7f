#include "array/node.hpp"

#include <algorithm>

#include "array/checks.hpp"
#include "array/fusion.hpp"
#include "array/strides.hpp"

namespace ferry::nd {
namespace {

node_ptr made_from(node description) {
  if (description.home) description.graph = present_graph();
  return std::make_shared<node>(std::move(description));
}

node_ptr counted(node_ptr leaf) {
  leaf->at_most = own_expense(*leaf);
  leaf->range = derived_range(*leaf);
  return leaf;
}

/// Stores the operands that are worth the most, until the rest fits.
void fit_into_one_kernel(node& made) {
  const auto add_up = [&] {
    made.at_most = own_expense(made);
    for (const node_ptr& operand : made.operands) {
      made.at_most.steps += operand->at_most.steps;
      made.at_most.words += operand->at_most.words;
    }
  };
  add_up();
  if (fits_one_kernel(made.at_most, made.shape)) return;
  for (made.at_most = expense_of({&made}); !fits_one_kernel(made.at_most, made.shape);
       made.at_most = expense_of({&made})) {
    const node_ptr largest =
        std::ranges::max(made.operands, {}, [](const node_ptr& each) { return each->at_most.steps; });
    if (largest->operands.empty()) return;
    store({largest});
  }
}

}  // namespace

std::shared_ptr<node> operand::take() {
  enter_graph(contents_->graph);
  return std::move(contents_);
}

void node::become(node&& stored) {
  kind = node_kind::stored;
  operands = {};
  memory = std::move(stored.memory);
  places = std::move(stored.places);
  at_most = stored.at_most;
  largest_source = stored.largest_source;
  is_column_major = stored.is_column_major;
  is_fleeting = was_computed = false;
}

node_ptr constant_node(const scalar& value, shape sizes, std::optional<device> home) {
  count_of(sizes);
  return counted(made_from(
      {.type = value.type(), .shape = std::move(sizes), .home = home, .kind = node_kind::constant, .value = value}));
}

node_ptr places_node(const layout& places, const device& home) {
  return counted(made_from(
      {.type = dtype::int64, .shape = places.shape, .home = home, .kind = node_kind::places, .places = places}));
}

node_ptr unknown_node(dtype type, shape sizes, const device& home) {
  return made_from(
      {.type = type, .shape = std::move(sizes), .home = home, .kind = node_kind::unknown, .has_unknowns = true});
}

node_ptr stored_node(std::shared_ptr<runtime::kept_contents> memory, dtype type, layout places) {
  const node_ptr made =
      made_from({.type = type, .shape = places.shape, .home = memory->get().home(), .kind = node_kind::stored});
  made->is_column_major = places.shape.size() > 1 && is_column_major(places);
  made->largest_source = static_cast<std::int64_t>(memory->get().bytes() / size_of(type));
  made->memory = std::move(memory);
  made->places = std::move(places);
  return counted(made);
}

node_ptr snapshot_node(runtime::storage& memory, dtype type, layout places, std::shared_ptr<void> owner) {
  if (!memory.is_exposed()) return stored_node(memory.keep(), type, std::move(places));
  const auto held =
      std::make_shared<std::pair<runtime::kept_contents, std::shared_ptr<void>>>(memory, std::move(owner));
  node_ptr made = stored_node({held, &held->first}, type, std::move(places));
  made->is_fleeting = true;
  return made;
}

node_ptr fresh_node(dtype type, layout dense, const device& home) {
  std::unique_ptr<runtime::storage> memory(
      static_cast<runtime::storage*>(detail::create_storage(home, count_of(dense.shape), size_of(type), nullptr)));
  auto kept = std::make_shared<runtime::kept_contents>(*memory);
  kept->take(std::move(memory));
  return stored_node(std::move(kept), type, std::move(dense));
}

node_ptr pending_node(std::string_view function, node_kind kind, dtype type, std::vector<node_ptr> operands) {
  const std::optional<device> home = common_home(function, operands);
  node_ptr made = made_from({.type = type, .home = home ? *home : device(), .kind = kind});
  for (const node_ptr& operand : operands) made->shape = checked_broadcast(function, made->shape, operand->shape);
  const auto leading = std::ranges::find(operands, made->shape, &node::shape);
  made->is_column_major = leading != operands.end() && (*leading)->is_column_major;
  for (const node_ptr& operand : operands) {
    if (operand->at_most.steps > most_steps_to_repeat && operand->size() < made->size()) store({operand});
    made->largest_source = std::max(made->largest_source, operand->largest_source);
    made->is_fleeting |= operand->is_fleeting;
    made->has_unknowns |= operand->has_unknowns;
  }
  made->operands = std::move(operands);
  if (kind != node_kind::computed) made->range = derived_range(*made);
  if (!made->has_unknowns) fit_into_one_kernel(*made);
  return made;
}

node_ptr gathered_node(const node& stored, node_ptr places) {
  check_home("gather", places, stored.device());
  node_ptr made = pending_node("gather", node_kind::gathered, stored.type, {std::move(places)});
  made->memory = stored.memory;
  made->range = stored.range;
  made->largest_source = std::max(made->largest_source, stored.largest_source);
  made->is_fleeting |= stored.is_fleeting;
  return made;
}

node_ptr converted(node_ptr x, dtype type) {
  if (x->type == type) return x;
  if (x->kind == node_kind::constant) return constant_node(x->value.to(type), x->shape, x->home);
  return pending_node("cast", node_kind::cast, type, {std::move(x)});
}

std::optional<device> common_home(std::string_view function, const std::vector<node_ptr>& all) {
  std::optional<device> found;
  for (const node_ptr& each : all) {
    const std::optional<device>& home = each->home;
    if (!home) continue;
    if (found && *found != *home) {
      refuse(function, "its operands are on {} and on {}; bring them to one device", found->id(), home->id());
    }
    found = home;
  }
  return found;
}

void check_home(std::string_view function, const node_ptr& x, const device& wanted) {
  common_home(function, {constant_node(false, {}, wanted), x});
}

node_ptr with_home(operand x) {
  node_ptr contents = x.take();
  return contents->home ? contents : constant_node(contents->value, contents->shape, device());
}

}  // namespace ferry::nd
