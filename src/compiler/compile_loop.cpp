#include "compiler/compile_loop.hpp"

#include <llvm/IR/Module.h>

#include "compiler/pass_runner.hpp"

namespace ferry::compiler {

loop_compiler::loop_compiler(llvm::Module& host, loop_form form) : host_(host), optimizer_(form), inliner_(optimizer_) {
  for (llvm::Function& function : host) hosts_own_.insert(&function);
}

loop_compiler::~loop_compiler() {
  std::vector<llvm::Function*> copies;
  for (llvm::Function& function : host_) {
    if (!hosts_own_.contains(&function)) copies.push_back(&function);
  }
  for (llvm::Function* copy : copies) copy->dropAllReferences();
  for (llvm::Function* copy : copies) {
    copy->removeDeadConstantUsers();
    if (copy->use_empty()) copy->eraseFromParent();
  }
}

compiled_loop loop_compiler::compile(const loop_description& description, const std::vector<llvm::Function*>& hooks,
                                     llvm::function_ref<void(loop_code&)> read_lowered) {
  compilation unit{loop_code(description), optimizer_, inliner_};
  inliner_.begin_loop();
  loop_code& loop = unit.loop;
  const module::loop_kind kind = description.traits.kind;
  for (const module::hook_kind each : module::hooks_of(kind))
    loop.hooks().push_back(
        {each, hooks.at(loop.hooks().size()), module::runs_for_each_index(each, description.traits)});
  // Barriers order a group's items, and the other skeletons order their own accesses.
  loop.result().has_free_order = kind == module::loop_kind::for_each || kind == module::loop_kind::reduction;

  pass_runner runner(unit);
  for (hook& each : loop.hooks()) runner.run(hook_passes(), each);
  runner.run(loop_passes());
  runner.dump_manifest();
  if (read_lowered) read_lowered(loop);
  return {loop.result(), loop.published_globals(), unit.updates, inliner_.has_dispatched};
}

}  // namespace ferry::compiler
