#include "compiler/ir/refusal.hpp"

#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instruction.h>
#include <llvm/Support/Path.h>

#include "compiler/ir/instructions.hpp"

namespace ferry::compiler {
namespace {

bool is_users(const loop_description& description, const llvm::DILocation& frame) {
  return frame.getLine() != 0 &&
         !llvm::is_contained(description.library_files, llvm::sys::path::filename(frame.getFilename()));
}

}  // namespace

refusal::refusal(const llvm::Instruction& at, std::string message) : refusal(location_of(at), std::move(message)) {}

const llvm::DILocation* location_of(const llvm::Instruction& at) {
  constexpr std::size_t most_neighbours = 32;
  llvm::SmallSetVector<const llvm::Instruction*, most_neighbours> near;
  near.insert(&at);
  for (std::size_t k = 0; k < near.size() && k < most_neighbours; ++k) {
    const llvm::DILocation* location = near[k]->getDebugLoc().get();
    if (location != nullptr && location->getLine() != 0) return location;
    for (const llvm::User* user : near[k]->users()) near.insert(llvm::cast<llvm::Instruction>(user));
    for (const llvm::Value* operand : near[k]->operands()) {
      if (const auto* made = llvm::dyn_cast<llvm::Instruction>(operand)) near.insert(made);
    }
  }
  return at.getDebugLoc().get();
}

const llvm::DILocation* users_frame(const loop_description& description, const llvm::DILocation* location) {
  while (location != nullptr && !is_users(description, *location)) location = location->getInlinedAt();
  return location;
}

const llvm::DILocation* place_of_body(const loop_description& description, llvm::Function& function, int depth) {
  for (const llvm::Instruction& at : llvm::instructions(function)) {
    if (const llvm::DILocation* frame = users_frame(description, at.getDebugLoc().get())) return frame;
  }
  constexpr int deepest = 3;
  for (const llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    llvm::Function* callee = depth < deepest ? call->getCalledFunction() : nullptr;
    if (const auto* found = callee != nullptr ? place_of_body(description, *callee, depth + 1) : nullptr) return found;
  }
  return nullptr;
}

module::site site_of(const loop_description& description, const llvm::DILocation* location) {
  const llvm::DILocation* frame = users_frame(description, location);
  if (frame == nullptr) return {};
  return {frame->getFilename().str(), static_cast<int>(frame->getLine())};
}

expression_place expression_at(const llvm::DILocation& frame) {
  return {frame.getFilename().str(), frame.getLine(), frame.getColumn()};
}

std::string call_chain(const loop_description& description, const llvm::DILocation* frame) {
  std::string chain;
  while (frame != nullptr) {
    const llvm::DILocation* caller = users_frame(description, frame->getInlinedAt());
    if (caller == nullptr) break;
    chain += fmt::format("\n  in '{}', called at {}:{}", frame->getScope()->getSubprogram()->getName().str(),
                         caller->getFilename().str(), caller->getLine());
    frame = caller;
  }
  return chain;
}

}  // namespace ferry::compiler
