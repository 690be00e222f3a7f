#include "plugin/openmp/offer_loops.hpp"

#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <memory>

#include "compiler/ir/instructions.hpp"
#include "compiler/pass_runner.hpp"
#include "plugin/loop_image.hpp"
#include "plugin/openmp/hooks.hpp"
#include "plugin/openmp/regions.hpp"

namespace ferry::compiler {
namespace {

using openmp::loop_offer;
using openmp::outcome;

/// A constant with the bytes of `given`, which is a struct of the runtime's with no pointers.
template <class Plain>
llvm::Constant* bytes_of(llvm::LLVMContext& context, const Plain& given) {
  return llvm::ConstantDataArray::get(context,
                                      llvm::ArrayRef(reinterpret_cast<const std::uint8_t*>(&given), sizeof given));
}

llvm::GlobalVariable* add_site(llvm::Module& host, const directive& pragma, llvm::GlobalVariable* image,
                               const openmp::loop_layout& layout) {
  llvm::IRBuilder<> ir(host.getContext());
  llvm::Constant* place = llvm::ConstantStruct::getAnon(
      {add_text(host, pragma.file), add_text(host, ""), ir.getInt32(pragma.line), ir.getInt32(pragma.column)});
  llvm::Constant* history = null_pointer(host);
  return add_global(host, llvm::ConstantStruct::getAnon({place, image, history, bytes_of(ir.getContext(), layout)}),
                    false, "ferry.site");
}

llvm::GlobalVariable* refuse(llvm::Module& host, const directive& pragma) {
  return add_site(host, pragma, embed_refusal(host, {pragma.file, pragma.line, pragma.column}, pragma.objection), {});
}

/// Computes before the loop what the body computes anew at each iteration.
llvm::Value* hoisted(llvm::IRBuilder<>& ir, const worksharing_loop& loop, llvm::Value* value) {
  auto* made = llvm::dyn_cast<llvm::Instruction>(value);
  if (made == nullptr || !loop.contains(*made)) return value;
  llvm::Instruction* copy = made->clone();
  for (llvm::Use& operand : copy->operands()) operand = hoisted(ir, loop, operand);
  return ir.Insert(copy);
}

/// Writes the code that offers one loop. If the runtime has run it, libomp's bounds are made empty, so that Clang's
/// code goes on to its reductions, last values and barrier as after any loop.
class offer_writer {
 public:
  offer_writer(const worksharing_loop& loop, const loop_closure& closure)
      : loop_(loop), closure_(closure), index_(loop.counter->getType()), ir_(loop.start) {}

  /// `verdict` is null, except in a rehearsal. There it gets whether a device ran the loop, and the host's iterations
  /// are skipped either way.
  void write(llvm::GlobalVariable* site, llvm::AllocaInst* verdict) {
    offer_ = new_variable(ir_, words_for<loop_offer>(ir_));
    set_range(offsetof(loop_offer, all), bound(0), bound(1));
    if (loop_.division == openmp::shares::blocks && !loop_.is_dispatched) {
      ir_.SetInsertPoint(loop_.start->getNextNode());
      set_range(offsetof(loop_offer, share), bound(0), bound(1));
    }
    llvm::Value* filled = closure_.fill(ir_);
    set(offsetof(loop_offer, site), site);
    set(offsetof(loop_offer, threads),
        call_by_name(ir_, verdict != nullptr ? "omp_get_max_threads" : "omp_get_num_threads", ir_.getInt32Ty(), {}));
    set(offsetof(loop_offer, closure), filled);
    for (std::size_t k = 0; k + 1 < loop_.rank(); ++k)
      set(offsetof(loop_offer, periods) + k * sizeof(std::uint64_t),
          hoisted(ir_, loop_, loop_.digits[k]->getOperand(1)));

    llvm::Value* result =
        verdict != nullptr ? call_by_name(ir_, "ferry_openmp_offer", ir_.getInt8Ty(), {offer_}) : offer_in_team();
    llvm::Value* has_run = ir_.CreateICmpNE(result, code(outcome::left_to_host));
    if (verdict != nullptr) ir_.CreateStore(has_run, verdict);
    llvm::Value* skips = verdict != nullptr ? ir_.getTrue() : has_run;
    empty_bounds_if(skips);
    set_last_if(skips, ir_.CreateICmpEQ(result, code(outcome::ran_last)));
    ir_.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(ir_.CreateICmpUGE(result, code(outcome::ran_own)),
                                                       ir_.GetInsertPoint(), false));
    take_folds(ir_, closure_, filled);

    if (verdict != nullptr) {
      llvm::cast<llvm::BranchInst>(loop_.header->getTerminator())->setCondition(ir_.getFalse());
    } else if (loop_.finish != nullptr) {
      ir_.SetInsertPoint(loop_.finish);
      call_by_name(ir_, "ferry_openmp_end", ir_.getVoidTy(), {site});
    }
  }

 private:
  static constexpr unsigned first_bound_argument = 3;  // of dispatch_init

  llvm::Value* code(outcome given) { return ir_.getInt8(static_cast<std::uint8_t>(given)); }

  llvm::Value* bound(unsigned k) {
    if (loop_.is_dispatched) return loop_.start->getArgOperand(first_bound_argument + k);
    return ir_.CreateLoad(index_, k == 0 ? loop_.lower : loop_.upper);
  }

  void set(std::size_t offset, llvm::Value* word) {
    if (word->getType()->isIntegerTy()) word = ir_.CreateZExt(word, ir_.getInt64Ty());
    ir_.CreateStore(word, byte_at(ir_, offer_, static_cast<std::int64_t>(offset)));
  }

  void set_range(std::size_t offset, llvm::Value* first, llvm::Value* last) {
    set(offset + offsetof(openmp::iterations, first), first);
    set(offset + offsetof(openmp::iterations, last), last);
  }

  llvm::Value* offer_in_team() {
    return call_by_name(ir_, "ferry_openmp_offer_in_team", ir_.getInt8Ty(), {offer_, nesting_level(ir_)});
  }

  void empty_bounds_if(llvm::Value* skips) {
    for (const unsigned k : {0U, 1U}) {
      llvm::Value* chosen = ir_.CreateSelect(skips, llvm::ConstantInt::get(index_, 1 - k), bound(k));
      if (loop_.is_dispatched) {
        loop_.start->setArgOperand(first_bound_argument + k, chosen);
      } else {
        ir_.CreateStore(chosen, k == 0 ? loop_.lower : loop_.upper);
      }
    }
  }

  /// libomp sets the flag as a loop starts, and again only for a chunk, of which an empty loop has none.
  void set_last_if(llvm::Value* skips, llvm::Value* is_last) {
    llvm::IRBuilder<> after(ir_.GetInsertBlock(), ir_.GetInsertPoint());
    if (&*ir_.GetInsertPoint() == loop_.start) after.SetInsertPoint(loop_.start->getNextNode());
    llvm::Type* flag = after.getInt32Ty();
    after.CreateStore(after.CreateSelect(skips, after.CreateZExt(is_last, flag), after.CreateLoad(flag, loop_.is_last)),
                      loop_.is_last);
  }

  const worksharing_loop& loop_;
  const loop_closure& closure_;
  llvm::Type* index_;
  llvm::IRBuilder<> ir_;
  llvm::Value* offer_ = nullptr;
};

/// Whether a call in a loop's head or clauses might ask for the number of threads, which a rehearsal would get wrong.
bool may_look_at_team(const llvm::CallBase& call, int depth = 0) {
  constexpr int deepest = 8;
  llvm::Function* callee = call.getCalledFunction();
  if (call.doesNotReturn() ||
      (callee != nullptr && (callee->isIntrinsic() || callee->getName().starts_with("__kmpc_"))))
    return false;
  return callee == nullptr || callee->isDeclaration() || depth == deepest ||
         llvm::any_of(all_of_kind<llvm::CallBase>(*callee),
                      [&](const llvm::CallBase* inner) { return may_look_at_team(*inner, depth + 1); });
}

struct prepared_loop {
  std::unique_ptr<loop_closure> closure;
  llvm::GlobalVariable* site;
};

class loop_offerer {
 public:
  explicit loop_offerer(llvm::Module& host) : host_(host) {}

  std::vector<offered_loop> run(llvm::Function& marker) {
    llvm::MapVector<llvm::Function*, directive> marked;
    for (llvm::Function& function : host_) {
      for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
        if (call->getCalledOperand() == &marker) marked.insert({&function, directive_of(*call)});
      }
    }
    for (const auto& [function, pragma] : marked) {
      llvm::Function* microtask = pragma.is_combined ? microtask_of(*function) : nullptr;
      if (microtask == nullptr || !offer_combined(*microtask, *function)) offer_in_teams(*function);
    }
    return std::move(offered_);
  }

  const llvm::DenseSet<llvm::Function*>& combined() const { return combined_; }

 private:
  /// Offers a `parallel for` before its fork, from a rehearsal, so the host's own code stays just as Clang made it.
  /// Returns false, with nothing done, if one thread cannot stand for the whole team.
  bool offer_combined(llvm::Function& microtask, llvm::Function& inner) {
    const auto [copy, verdict] = copy_microtask(microtask, inner);
    const std::vector<worksharing_loop> loops = find_worksharing_loops(*copy);
    const auto is_in_a_body = [&](const llvm::CallBase& call) {
      return llvm::any_of(loops, [&](const worksharing_loop& each) { return each.contains(call); });
    };
    const directive& pragma = loops.front().pragma;
    if (pragma.objection.empty() && llvm::any_of(all_of_kind<llvm::CallBase>(*copy), [&](const llvm::CallBase* call) {
          return !is_in_a_body(*call) && may_look_at_team(*call);
        })) {
      copy->eraseFromParent();
      return false;
    }
    combined_.insert(&microtask);
    erase_loop_markers(inner);
    llvm::GlobalVariable* site = offer_each(loops, verdict);
    const bool is_offered = pragma.objection.empty();
    if (is_offered && pragma.starts_teams) keep_to_one_team(microtask);
    offer_before_forks(microtask, is_offered ? copy : nullptr, site);
    if (!is_offered) copy->eraseFromParent();
    return true;
  }

  void offer_in_teams(llvm::Function& function) { offer_each(find_worksharing_loops(function), nullptr); }

  /// Writes each loop's offer, and returns the first loop's site.
  llvm::GlobalVariable* offer_each(const std::vector<worksharing_loop>& loops, llvm::AllocaInst* verdict) {
    // An offer takes addresses of variables, which would hide from the next loop's analysis that nothing else has them.
    std::vector<prepared_loop> prepared;
    prepared.reserve(loops.size());
    for (const worksharing_loop& loop : loops) prepared.push_back(prepare(loop));
    for (const auto& [loop, each] : llvm::zip(loops, prepared)) {
      if (each.closure != nullptr) offer_writer(loop, *each.closure).write(each.site, verdict);
    }
    return prepared.front().site;
  }

  prepared_loop prepare(const worksharing_loop& loop) {
    if (!loop.pragma.objection.empty()) return {nullptr, refuse(host_, loop.pragma)};
    auto closure = std::make_unique<loop_closure>(loop, sort_variables(loop));
    llvm::LLVMContext& context = host_.getContext();
    llvm::Constant* null = null_pointer(host_);
    offered_loop& offered = offered_.emplace_back(
        add_global(host_, null, false, "ferry.pending"),
        std::vector<llvm::Constant*>{
            add_text(host_, serialize(closure->description())),
            add_global(host_, bytes_of(context, closure->description().traits), true, "ferry.traits"), null});
    llvm::append_range(offered.arguments, write_hooks(loop, *closure));
    llvm::GlobalVariable* site = add_site(host_, loop.pragma, offered.image, closure->layout());
    return {std::move(closure), site};
  }

  llvm::Module& host_;
  std::vector<offered_loop> offered_;
  llvm::DenseSet<llvm::Function*> combined_;
};

}  // namespace

bool uses_libomp(const llvm::Module& host) {
  return host.getFunction(loop_marker) != nullptr || host.getFunction("__kmpc_fork_call") != nullptr;
}

std::vector<offered_loop> offer_openmp_loops(llvm::Module& host) {
  loop_offerer offerer(host);
  std::vector<offered_loop> offered;
  if (llvm::Function* marker = host.getFunction(loop_marker)) {
    offered = offerer.run(*marker);
    marker->eraseFromParent();
  }
  form_teams(host, offerer.combined());
  if (is_verifying() && llvm::verifyModule(host, &llvm::errs()))
    llvm::report_fatal_error("ferry: internal error in the code round an OpenMP loop");
  return offered;
}

}  // namespace ferry::compiler
