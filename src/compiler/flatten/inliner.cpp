#include "compiler/flatten/inliner.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <stdexcept>
#include <string_view>

#include "compiler/flatten/recursion.hpp"
#include "compiler/ir/failures.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/markers.hpp"
#include "compiler/ir/math_functions.hpp"
#include "compiler/ir/refusal.hpp"
#include "compiler/stdlib/known_calls.hpp"
#include "compiler/stdlib/memory_calls.hpp"

namespace ferry::embedded {
extern const std::string_view device_library_bitcode;
extern const std::string_view memory_library_bitcode;
}  // namespace ferry::embedded

namespace ferry::compiler {
namespace {

constexpr llvm::StringLiteral recursive_attribute = "ferry.recursive";

/// The others promise things, such as that a reference can always be read, which fail when only parts of data travel.
llvm::AttributeList only_by_value(llvm::LLVMContext& context, llvm::AttributeList attributes, unsigned parameters) {
  llvm::AttributeList kept;
  for (unsigned k = 0; k < parameters; ++k) {
    if (!attributes.hasParamAttr(k, llvm::Attribute::ByVal)) continue;
    kept = kept.addParamAttributes(context, k, llvm::AttrBuilder(context, attributes.getParamAttrs(k)));
  }
  return kept;
}

/// `#pragma unroll`, whose constant indices let a local array live in registers.
bool asks_for_unrolling(llvm::MDNode* loop) {
  return llvm::any_of(std::array{"llvm.loop.unroll.enable", "llvm.loop.unroll.full", "llvm.loop.unroll.count"},
                      [&](const char* hint) { return llvm::findOptionMDForLoopID(loop, hint) != nullptr; });
}

/// UndefinedBehaviorSanitizer tests for overflow. Without the promise that there is none, a loop's length is unknown.
void drop_overflow_checks(llvm::Function& function) {
  for (llvm::WithOverflowInst* checked : all_of_kind<llvm::WithOverflowInst>(function)) {
    if (!checked->hasMetadata(llvm::LLVMContext::MD_nosanitize)) continue;
    llvm::IRBuilder<> builder(checked);
    llvm::BinaryOperator* plain =
        builder.Insert(llvm::BinaryOperator::Create(checked->getBinaryOp(), checked->getLHS(), checked->getRHS()));
    plain->setHasNoSignedWrap(checked->isSigned());
    replace(*checked, builder.CreateInsertValue(llvm::Constant::getNullValue(checked->getType()), plain, 0));
  }
}

bool reads_varargs(llvm::Function& function) {
  return function.isVarArg() && !all_of_kind<llvm::VAStartInst>(function).empty();
}

/// libstdc++'s uniform_int_distribution calls itself once for each word of the engine that its range needs.
bool has_shallow_recursion(const llvm::Function& function) {
  return function.getName().starts_with("_ZNSt24uniform_int_distribution");
}

void link_device_library(llvm::Module& host, std::string_view bytes) {
  const llvm::MemoryBufferRef bitcode(bytes, "ferry device library");
  auto library = llvm::parseBitcodeFile(bitcode, host.getContext());
  if (!library) throw std::logic_error(llvm::toString(library.takeError()));
  while (!(*library)->named_metadata_empty()) (*library)->eraseNamedMetadata(&*(*library)->named_metadata_begin());
  (*library)->setTargetTriple(host.getTargetTriple());
  (*library)->setDataLayout(host.getDataLayout());
  if (llvm::Linker::linkModules(host, std::move(*library))) throw std::logic_error("the device library did not link");
}

llvm::Function* from_device_library(llvm::Function& declaration) {
  llvm::Module& host = *declaration.getParent();
  const std::string name = "ferry_device_" + declaration.getName().str();
  // Each part takes time to link.
  if (embedded::memory_library_bitcode.find(name) != std::string_view::npos) {
    if (host.getFunction("ferry_device_calloc") == nullptr) link_device_library(host, embedded::memory_library_bitcode);
  } else if (!declaration.getName().starts_with("_Z") && host.getFunction("ferry_device_memcmp") == nullptr) {
    link_device_library(host, embedded::device_library_bitcode);
  }
  return host.getFunction(name);
}

void inline_copy(llvm::CallBase& call, llvm::Function& copy, llvm::InlineFunctionInfo& inlined) {
  call.setCalledFunction(&copy);
  const llvm::InlineResult result = llvm::InlineFunction(call, inlined, false, nullptr, /*InsertLifetime=*/false);
  if (!result.isSuccess()) throw std::logic_error(result.getFailureReason());
}

void check_size(std::size_t instructions, const llvm::CallBase& call) {
  if (instructions <= largest_body) return;
  throw refusal(call, fmt::format("with its helpers inlined, the body exceeds the limit of {} instructions; split "
                                  "it into several loops, or call large helpers from fewer places",
                                  largest_body));
}

/// Ends the builder's function with a call that hands on its arguments.
void return_call_of(llvm::Function& callee, llvm::IRBuilder<>& builder) {
  llvm::Function& caller = *builder.GetInsertBlock()->getParent();
  llvm::CallInst* call =
      builder.CreateCall(&callee, llvm::to_vector_of<llvm::Value*>(llvm::make_pointer_range(caller.args())));
  call->getType()->isVoidTy() ? builder.CreateRetVoid() : builder.CreateRet(call);
}

llvm::Function* private_clone(llvm::Function& function) {
  llvm::ValueToValueMapTy map;
  // A class in an unnamed namespace is known by a distinct node, which a clone would otherwise get a new one for.
  for (const llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    if (llvm::Metadata* tested = class_tested_by(*call)) map.MD()[tested].reset(tested);
  }
  return llvm::CloneFunction(&function, map);
}

}  // namespace

inliner::inliner(optimizer& passes)
    : passes_(passes), graph_([this](llvm::Function& callee) { return callees_of(callee); }) {}

llvm::Function* inliner::copy_for_device(llvm::Function& original) {
  llvm::Function* copy = private_clone(original);
  llvm::LLVMContext& context = copy->getContext();
  copy->setLinkage(llvm::GlobalValue::InternalLinkage);
  copy->setComdat(nullptr);
  copy->setAttributes(only_by_value(context, copy->getAttributes(), copy->arg_size()));
  drop_overflow_checks(*copy);
  for (llvm::Instruction& at : llvm::instructions(*copy)) {
    at.dropDbgRecords();
    llvm::MDNode* loop = at.getMetadata(llvm::LLVMContext::MD_loop);
    at.dropUnknownNonDebugMetadata({llvm::LLVMContext::MD_range});
    if (asks_for_unrolling(loop)) at.setMetadata(llvm::LLVMContext::MD_loop, loop);
    auto* call = llvm::dyn_cast<llvm::CallBase>(&at);
    if (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::not_intrinsic &&
        !call->getCalledOperand()->getName().starts_with("ferry.")) {
      call->setAttributes(only_by_value(context, call->getAttributes(), call->arg_size()));
    }
  }
  remove_unwinding(*copy);
  passes_.promote_variables(*copy);
  replace_indirect_calls(*copy, original.getName());  // while the assumptions that name their classes are there
  rewrite_known_calls(*copy, original.getName());
  mark_memory_calls(*copy, original.getName());
  passes_.promote_variables(*copy);
  return copy;
}

/// Null if there is nothing to inline.
llvm::Function* inliner::callee_of(const llvm::CallBase& call) const {
  auto* callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
  if (callee == nullptr || callee->isIntrinsic() || is_recursive(call)) return nullptr;
  if (callee->getName().starts_with("ferry."))
    return is_dispatcher(*callee) || (follows_counts_ && changes_count(*callee)) ? callee : nullptr;
  if (math_function(call)) return nullptr;
  if (callee->isDeclaration()) callee = from_device_library(*callee);
  if (callee == nullptr || callee->isInterposable() || reads_varargs(*callee)) return nullptr;
  return callee->getFunctionType() == call.getFunctionType() ? callee : nullptr;
}

llvm::Function& inliner::copy_of(llvm::Function& callee) {
  if (llvm::Function* known = copies_.lookup(&callee)) return *known;
  llvm::Function* made = nullptr;
  if (is_dispatcher(callee)) {
    made = define_dispatcher(callee, [this](llvm::Function& target) { return objection_to_guess(target); });
    rewrite_known_calls(*made, {});
    mark_memory_calls(*made, {});
  } else {
    made = changes_count(callee) ? define_count_change(callee) : copy_for_device(callee);
  }
  return *(copies_[&callee] = made);
}

std::vector<llvm::Function*> inliner::callees_of(llvm::Function& callee) {
  std::vector<llvm::Function*> found;
  for (const llvm::CallBase* call : all_of_kind<llvm::CallBase>(copy_of(callee))) {
    llvm::Function* next = callee_of(*call);
    if (next != nullptr && !(next == &callee && has_shallow_recursion(callee))) found.push_back(next);
  }
  return found;
}

std::string inliner::objection_to_guess(llvm::Function& target) {
  if (!check_guess) return {};
  auto* trial =
      llvm::Function::Create(target.getFunctionType(), llvm::GlobalValue::InternalLinkage, "", target.getParent());
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(target.getContext(), "", trial));
  return_call_of(target, builder);
  std::string objection;
  try {
    rewrite_known_calls(*trial, {});
    mark_memory_calls(*trial, {});
    // The graph is still being made, so this finds recursion by itself.
    while (inline_each(*trial, std::not_fn(is_dispatcher))) {
      passes_.simplify(*trial);
      if (rewrite_known_calls(*trial, {})) passes_.simplify(*trial);
    }
    for (llvm::CallBase* left : all_of_kind<llvm::CallBase>(*trial)) {
      if (is_recursive(*left)) replace(*left, llvm::PoisonValue::get(left->getType()));
    }
    check_guess(*trial);
  } catch (const refusal& refused) {
    objection = refused.what();
  }
  trial->eraseFromParent();
  return objection;
}

void inliner::begin_loop() {
  follow_counts(false);
  has_dispatched = false;
  folds_left_ = most_folds;
  head_bodies_.clear();
}

void inliner::follow_counts(bool is_wanted) {
  if (std::exchange(follows_counts_, is_wanted) == is_wanted) return;
  graph_.clear();
  head_bodies_.clear();
}

bool inliner::inline_calls(llvm::Function& function) {
  return inline_each(
      function, [&](llvm::Function& callee) { return !is_dispatcher(callee) && graph_.heads_with(callee).empty(); });
}

/// A loop over a node's children would save and restore its frame for each of them. So there the targets that do not
/// call back are called directly, and only the others go round.
bool inliner::inline_leaves(llvm::Function& body, llvm::ArrayRef<llvm::Function*> heads) {
  const llvm::LoopInfo loops{llvm::DominatorTree(body)};
  std::vector<llvm::CallBase*> calls = all_of_kind<llvm::CallBase>(body);
  llvm::erase_if(calls, [&](const llvm::CallBase* call) {
    llvm::Function* callee = callee_of(*call);
    return !llvm::is_contained(heads, callee) || !is_dispatcher(*callee) ||
           loops.getLoopFor(call->getParent()) == nullptr;
  });
  for (llvm::CallBase* call : calls) {
    llvm::Function& dispatcher = *callee_of(*call);
    llvm::Function& leaves = *private_clone(copy_of(dispatcher));
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(body.getContext(), "", &leaves));
    for (llvm::CallBase* target : all_of_kind<llvm::CallBase>(leaves)) {
      llvm::Function* callee = callee_of(*target);
      if (callee != nullptr && graph_.are_in_one_cycle(dispatcher, *callee))
        target->getParent()->replaceAllUsesWith(builder.GetInsertBlock());
    }
    return_call_of(dispatcher, builder);
    llvm::EliminateUnreachableBlocks(leaves);
    llvm::InlineFunctionInfo inlined;
    inline_copy(*call, leaves, inlined);
    leaves.eraseFromParent();
  }
  return !calls.empty();
}

recursion_head inliner::prepare_head(llvm::Function& head, std::int64_t depth) {
  if (llvm::Function* known = head_bodies_.lookup(&head)) return {&head, known};
  const std::vector<llvm::Function*> spared = graph_.heads_with(head);
  llvm::Function& body = *private_clone(copy_of(head));
  bool has_leaves = false;
  do {
    inline_calls(body);
    rewrite_known_calls(body, {});
    passes_.simplify(body);
    while (drop_markers_of_locals(body)) passes_.simplify(body);
    while (passes_.unroll_marked_loops(body)) passes_.simplify(body);
  } while (inline_calls(body) || inline_hard_calls(body, depth, spared) ||
           (!std::exchange(has_leaves, true) && inline_leaves(body, spared)));
  // A call that ends its function needs no frame, and the host's build gives it none.
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(body)) {
    if (callee_of(*call) == &head) call->setCalledFunction(&body);
  }
  passes_.remove_tail_recursion(body);
  body.replaceUsesWithIf(&head, [](const llvm::Use& use) { return llvm::isa<llvm::CallBase>(use.getUser()); });
  // An alias and a name in the device library would hide the call of a head.
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(body)) {
    if (llvm::is_contained(spared, callee_of(*call))) call->setCalledFunction(callee_of(*call));
  }
  return {&head, head_bodies_[&head] = &body};
}

bool inliner::inline_hard_calls(llvm::Function& function, std::int64_t recursion_depth) {
  return inline_hard_calls(function, recursion_depth, {});
}

/// `spared` are the heads of the recursion that the function is a part of.
bool inliner::inline_hard_calls(llvm::Function& function, std::int64_t depth, llvm::ArrayRef<llvm::Function*> spared) {
  bool has_folded = false;
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    const llvm::Function* callee = callee_of(*call);
    has_folded |= folds_left_ > 0 && callee != nullptr && is_dispatcher(*callee) &&
                  !llvm::is_contained(spared, callee) && fold_dispatch(*call);
  }
  folds_left_ -= has_folded ? 1 : 0;
  if (has_folded) return true;

  const auto is_no_head = [&](llvm::Function& callee) {
    has_dispatched |= is_dispatcher(callee);
    return graph_.heads_with(callee).empty();
  };
  if (inline_each(function, is_no_head)) return true;

  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    llvm::Function* callee = callee_of(*call);
    if (callee == nullptr || llvm::is_contained(spared, callee)) continue;
    call->setCalledFunction(callee);
    std::vector<recursion_head> heads;
    for (llvm::Function* head : graph_.heads_with(*callee)) heads.push_back(prepare_head(*head, depth));
    llvm::Function* loop = loop_over_frames(heads, *call, depth, passes_);
    check_size(function.getInstructionCount() + loop->getInstructionCount(), *call);
    llvm::InlineFunctionInfo inlined;
    inline_copy(*call, *loop, inlined);
    loop->eraseFromParent();
    return true;
  }
  return false;
}

bool inliner::inline_each(llvm::Function& function, llvm::function_ref<bool(llvm::Function&)> is_wanted) {
  struct frame {
    llvm::Function* callee;
    int caller;
  };
  std::vector<frame> frames;
  std::vector<std::pair<llvm::CallBase*, int>> pending;
  for (llvm::Instruction& at : llvm::instructions(function)) {
    if (auto* call = llvm::dyn_cast<llvm::CallBase>(&at)) pending.emplace_back(call, none);
  }

  std::size_t size = function.getInstructionCount();
  while (!pending.empty()) {
    const auto [call, caller] = pending.back();
    pending.pop_back();
    llvm::Function* callee = callee_of(*call);
    if (callee == nullptr || !is_wanted(*callee)) continue;
    int depth = 0;
    for (int outer = caller; outer != none; outer = frames[outer].caller) {
      depth += frames[outer].callee == callee ? 1 : 0;
    }
    constexpr int deepest_shallow = 3;
    if (depth == deepest_shallow) {
      replace_by_failure(*call, "a distribution's range needs more than three words of its engine");
      continue;
    }
    if (depth > 0 && !has_shallow_recursion(*callee)) {
      call->addFnAttr(llvm::Attribute::get(function.getContext(), recursive_attribute));
      continue;
    }

    llvm::Function& copy = copy_of(*callee);
    size += copy.getInstructionCount();
    check_size(size, *call);
    llvm::InlineFunctionInfo inlined;
    inline_copy(*call, copy, inlined);
    frames.push_back({callee, caller});
    for (llvm::CallBase* inner : inlined.InlinedCallSites) pending.emplace_back(inner, frames.size() - 1);
  }
  return !frames.empty();
}

bool is_recursive(const llvm::CallBase& call) { return call.hasFnAttr(recursive_attribute); }

}  // namespace ferry::compiler
