#include "compiler/analysis/shared_updates.hpp"

#include <map>

#include "compiler/analysis/linear_form.hpp"
#include "compiler/ir/updates.hpp"
#include "compiler/lower/atomic_updates.hpp"

namespace ferry::compiler {

std::vector<store_position> branch_updates(loop_code& loop, llvm::Function& function, optimizer& passes) {
  const std::vector<found_update> updates = find_updates(function);
  std::vector<store_position> positions;
  positions.reserve(updates.size());
  for (const found_update& each : updates) positions.push_back(position_of(loop.description(), *each.store));
  for (const auto [number, each] : llvm::enumerate(updates)) {
    const module::update named{static_cast<int>(number), each.kind};
    if (!each.can_be_atomic) loop.result().serial_updates |= named.bit();
    make_atomic_if(each, ask_if_shared(*each.store, named));
  }
  // The first loads must go now, or the plain ways would be given their values.
  if (!updates.empty()) passes.drop_dead_code(function);
  return positions;
}

bool may_share_updates(loop_code& loop, const std::vector<traced_access>& accesses) {
  const auto is_index = [](const llvm::Argument& parameter) { return parameter.getType()->isIntegerTy(); };
  const bool has_one_index = llvm::count_if(loop.hooks().front().function->args(), is_index) == 1;
  bool has_updates = false;
  bool are_own = has_one_index;
  std::map<int, std::pair<linear_form, byte_range>> elements;
  for (const traced_access& each : accesses) {
    if (each.number == none || !each.code.writes()) continue;
    const module::access& store = loop.result().buffers[each.buffer].accesses[each.number];
    if (!store.is_update() && !store.is_atomic) continue;
    const auto form = linear_form_of(store.nodes, store.offset);
    // Where indices decide that two of these meet, the call is refused.
    if (form && store.part_of.kind == module::update_kind::other) continue;
    has_updates |= store.is_update();
    if (!form || module::contains(store.nodes, store.offset, module::operation::counter)) {
      are_own = false;
      continue;
    }
    auto& [first, bytes] =
        elements.try_emplace(each.buffer, *form, byte_range{form->constant, form->constant}).first->second;
    bytes = {std::min(bytes.begin, form->constant), std::max(bytes.end, form->constant + store.size)};
    are_own &=
        form->terms == first.terms && form->strides == first.strides && bytes.size() <= std::abs(form->strides[0]);
  }
  return has_updates && (!are_own || elements.size() > 1);  // two names may be for one array
}

void choose_plain_updates(llvm::Function& function) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
    if (update_asked_by(*call)) replace(*call, llvm::ConstantInt::getFalse(call->getContext()));
  }
}

}  // namespace ferry::compiler
