#include "compiler/pass_runner.hpp"

#include <fmt/format.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Verifier.h>

#include <cstdlib>
#include <stdexcept>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/refusal.hpp"
#include "compiler/print.hpp"
#include "module/dump.hpp"

namespace ferry::compiler {
namespace {

void verify_after(const pass& step, const llvm::Function& function) {
  std::string faults;
  llvm::raw_string_ostream out(faults);
  if (is_verifying() && llvm::verifyFunction(function, &out))
    throw std::logic_error(fmt::format("the IR is invalid after {}: {}", step.name, faults));
}

/// A translator's hook has no line of the user's, but the body that it calls has.
llvm::Function& body_behind(llvm::Function& hook) {
  for (const llvm::CallBase* call : all_of_kind<llvm::CallBase>(hook)) {
    llvm::Function* callee = call->getCalledFunction();
    if (callee != nullptr && callee->getSubprogram() != nullptr) return *callee;
  }
  return hook;
}

/// By the line where the body begins, which is mostly that of the loop's call.
std::string name_for_dump(loop_code& loop) {
  llvm::Function& hook = *loop.hooks().front().function;
  const llvm::DILocation* place =
      place_of_body(loop.description(), loop.description().is_generated ? body_behind(hook) : hook);
  if (place == nullptr) return module::dump_name({}, 0);
  const llvm::DISubprogram& body = *place->getScope()->getSubprogram();
  const bool is_in_same_file = body.getLine() != 0 && body.getFilename() == place->getFilename();
  return module::dump_name(place->getFilename(), is_in_same_file ? body.getLine() : place->getLine());
}

}  // namespace

bool is_verifying() {
  static const bool is_asked = [] {
    const char* given = std::getenv("FERRY_VERIFY");
    return given != nullptr && std::string_view(given) == "1";
  }();
  return is_asked;
}

pass_runner::pass_runner(compilation& unit) : unit_(unit) {
  // A refused loop is dumped as the user wrote it, and not again for each further reason.
  if (!module::dump_folder().empty() && unit.loop.description().set_aside.empty())
    folder_ = module::make_dump_subfolder(name_for_dump(unit.loop));
}

void pass_runner::run(std::span<const pass> passes, hook& at) { run_wanted(passes, {&at, 1}); }
void pass_runner::run(std::span<const pass> passes) { run_wanted(passes, unit_.loop.hooks()); }

void pass_runner::run_wanted(std::span<const pass> passes, std::span<hook> hooks) {
  for (const pass& step : passes) {
    if (step.is_wanted == nullptr || step.is_wanted(unit_, hooks.front())) run(step, hooks);
  }
}

void pass_runner::run(const pass& step, std::span<hook> hooks) {
  try {
    step.run(unit_, hooks.front());
    for (const hook& each : hooks) verify_after(step, *each.function);
    if (step.product == pass_product::nest && unit_.nest_copy != nullptr) verify_after(step, *unit_.nest_copy);
  } catch (const std::exception& problem) {
    const bool is_refusal = dynamic_cast<const refusal*>(&problem) != nullptr;
    if (!folder_.empty())
      dump_ir(fmt::format("{}.{}", step.name, is_refusal ? "refused" : "failed"), hooks, as_comment(problem.what()));
    throw;
  }
  if (!folder_.empty()) dump_product(step, hooks);
}

void pass_runner::dump_manifest() {
  if (!folder_.empty()) dump("module.json", module::serialize(unit_.loop.result()) + '\n');
}

void pass_runner::dump(const std::string& name, std::string_view text) {
  module::write_dump(folder_ / fmt::format("{:02}-{}", ++dumped_, name), text);
}

void pass_runner::dump_ir(std::string_view stage, std::span<const hook> hooks, const std::string& comment) {
  std::string text = comment;
  for (const hook& each : hooks) text += print_ir(unit_.loop.description(), *each.function);
  const bool is_one_of_many = hooks.size() < unit_.loop.hooks().size();
  dump(is_one_of_many ? fmt::format("{}-{}.ll", hooks.front().name(), stage) : fmt::format("{}.ll", stage), text);
}

void pass_runner::dump_product(const pass& step, std::span<const hook> hooks) {
  const module::module& code = unit_.loop.result();
  switch (step.product) {
    case pass_product::ir: dump_ir(step.name, hooks); break;
    case pass_product::manifest: break;
    case pass_product::text: dump(fmt::format("{}.cl", step.name), code.hooks.text()); break;
    case pass_product::atomic_text: dump(fmt::format("{}.cl", step.name), code.atomic_hooks.text()); break;
    case pass_product::nest:
      if (unit_.nest_copy != nullptr) dump("prepare_nest.ll", print_ir(unit_.loop.description(), *unit_.nest_copy));
      dump(fmt::format("{}.txt", step.name), print_nest(code.nest));
  }
}

}  // namespace ferry::compiler
