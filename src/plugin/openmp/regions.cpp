#include "plugin/openmp/regions.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/ir/instructions.hpp"
#include "plugin/openmp/host_code.hpp"
#include "plugin/openmp/worksharing_loop.hpp"

namespace ferry::compiler {
namespace {

constexpr llvm::StringLiteral any_fork = "__kmpc_fork_";
// The arguments of a fork.
constexpr unsigned count_argument = 1;
constexpr unsigned microtask_argument = 2;
constexpr unsigned first_shared_argument = 3;

std::vector<llvm::CallInst*> forks_of(llvm::Function& microtask) {
  std::vector<llvm::CallInst*> forks;
  for (llvm::User* user : microtask.users()) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(user);
    if (call != nullptr && calls_libomp(*call, any_fork)) forks.push_back(call);
  }
  return forks;
}

/// The calls that set up this fork, such as that for `num_threads`.
std::vector<llvm::CallInst*> settings_of(llvm::CallInst& fork) {
  std::vector<llvm::CallInst*> settings = all_of_kind<llvm::CallInst>(*fork.getFunction());
  std::erase_if(settings, [&](llvm::CallInst* each) {
    return !calls_libomp(*each, "__kmpc_push_") || call_below(*each, any_fork) != &fork;
  });
  return settings;
}

/// Calls `copy` on this thread alone, in the way that Clang runs a region whose `if` clause is false.
llvm::Value* rehearse(llvm::IRBuilder<>& ir, llvm::CallInst& fork, llvm::Function& copy) {
  llvm::Value* place = fork.getArgOperand(0);
  llvm::Value* thread = call_by_name(ir, "__kmpc_global_thread_num", ir.getInt32Ty(), {place});
  std::vector<llvm::Value*> arguments;
  for (llvm::Value* number : std::initializer_list<llvm::Value*>{thread, ir.getInt32(0)}) {
    arguments.push_back(new_variable(ir, ir.getInt32Ty()));
    ir.CreateStore(number, arguments.back());
  }
  llvm::append_range(arguments, llvm::drop_begin(fork.args(), first_shared_argument));
  call_by_name(ir, "__kmpc_serialized_parallel", ir.getVoidTy(), {place, thread});
  llvm::Value* has_run = ir.CreateCall(&copy, arguments);
  call_by_name(ir, "__kmpc_end_serialized_parallel", ir.getVoidTy(), {place, thread});
  return has_run;
}

void offer_before(llvm::CallInst& fork, llvm::Function* copy, llvm::Constant* site) {
  const std::vector<llvm::CallInst*> settings = settings_of(fork);
  llvm::IRBuilder<> ir(&fork);
  llvm::Value* level = nesting_level(ir);
  // A program asks for one thread, as with `if`, where its iterations depend on each other.
  for (llvm::CallInst* each : settings) {
    if (calls_libomp(*each, "__kmpc_push_num_threads"))
      level = ir.CreateSelect(ir.CreateICmpEQ(each->getArgOperand(2), ir.getInt32(1)), ir.getInt32(1), level);
  }
  llvm::Value* is_wanted =
      ir.CreateIsNotNull(call_by_name(ir, "ferry_openmp_is_wanted", ir.getInt8Ty(), {site, level}));
  llvm::CallInst* end = call_by_name(ir, "ferry_openmp_end", ir.getVoidTy(), {site});
  end->moveAfter(&fork);
  if (copy == nullptr) return;

  llvm::BasicBlock* head = fork.getParent();
  llvm::Instruction* offer = llvm::SplitBlockAndInsertIfThen(is_wanted, &fork, false);
  llvm::BasicBlock* on_host = fork.getParent();
  llvm::BasicBlock* after = on_host->splitBasicBlock(end->getNextNode());
  ir.SetInsertPoint(offer);
  ir.CreateCondBr(rehearse(ir, fork, *copy), after, on_host);
  offer->eraseFromParent();
  // The rehearsal uses up a number of threads, and would leave a number of teams for some later league.
  for (llvm::CallInst* each : settings) {
    each->clone()->insertBefore(&fork);
    if (each->getParent() == head) each->eraseFromParent();
  }
}

/// A microtask that takes the team first, and calls the region's own.
llvm::Function* with_team(llvm::Function& microtask) {
  llvm::IRBuilder<> ir(microtask.getContext());
  constexpr unsigned team_parameter = 2;
  std::vector<llvm::Type*> parameters = microtask.getFunctionType()->params();
  parameters.insert(parameters.begin() + team_parameter, ir.getPtrTy());
  llvm::Function* outer = llvm::Function::createWithDefaultAttr(
      llvm::FunctionType::get(ir.getVoidTy(), parameters, false), llvm::GlobalValue::InternalLinkage, 0,
      microtask.getName() + ".team", microtask.getParent());
  outer->setDoesNotThrow();
  ir.SetInsertPoint(llvm::BasicBlock::Create(ir.getContext(), "", outer));
  llvm::Value* level = nesting_level(ir);
  llvm::Value* thread = ir.CreateLoad(ir.getInt32Ty(), outer->getArg(1));
  std::vector<llvm::Value*> arguments;
  for (llvm::Argument& each : outer->args()) {
    if (each.getArgNo() != team_parameter) arguments.push_back(&each);
  }
  call_by_name(ir, "ferry_openmp_join", ir.getVoidTy(), {outer->getArg(team_parameter), thread, level});
  ir.CreateCall(&microtask, arguments)->setIsNoInline();
  call_by_name(ir, "ferry_openmp_join", ir.getVoidTy(), {llvm::Constant::getNullValue(ir.getPtrTy()), thread, level});
  ir.CreateRetVoid();
  return outer;
}

void form_team(llvm::CallInst& fork, llvm::Function& microtask) {
  llvm::IRBuilder<> ir(&fork);
  llvm::AllocaInst* team = new_variable(ir, words_for<openmp::team>(ir));
  ir.CreateMemSet(team, ir.getInt8(0), sizeof(openmp::team), team->getAlign());
  std::vector<llvm::Value*> arguments(fork.arg_begin(), fork.arg_end());
  arguments[count_argument] = ir.CreateAdd(arguments[count_argument], ir.getInt32(1));
  arguments[microtask_argument] = with_team(microtask);
  arguments.insert(arguments.begin() + first_shared_argument, team);
  replace(fork, ir.CreateCall(fork.getFunctionType(), fork.getCalledOperand(), arguments));
}

}  // namespace

llvm::Value* nesting_level(llvm::IRBuilder<>& ir) {
  llvm::Value* regions = call_by_name(ir, "omp_get_level", ir.getInt32Ty(), {});
  llvm::Value* is_alone = ir.CreateICmpEQ(call_by_name(ir, "omp_get_num_teams", ir.getInt32Ty(), {}), ir.getInt32(1));
  return ir.CreateSelect(is_alone, regions, ir.CreateAdd(regions, ir.getInt32(2)));
}

llvm::Function* microtask_of(llvm::Function& function) {
  if (!forks_of(function).empty()) return &function;
  auto* call = function.hasOneUse() ? llvm::dyn_cast<llvm::CallInst>(function.user_back()) : nullptr;
  const bool is_wrapped =
      call != nullptr && function.getName().contains("omp_outlined") && !forks_of(*call->getFunction()).empty();
  return is_wrapped ? call->getFunction() : nullptr;
}

rehearsal copy_microtask(llvm::Function& microtask, llvm::Function& inner) {
  llvm::IRBuilder<> ir(microtask.getContext());
  llvm::Function* copy =
      llvm::Function::Create(llvm::FunctionType::get(ir.getInt1Ty(), microtask.getFunctionType()->params(), false),
                             llvm::GlobalValue::InternalLinkage, "ferry.openmp.rehearsal", microtask.getParent());
  llvm::ValueToValueMapTy copies;
  for (const auto [old, own] : llvm::zip(microtask.args(), copy->args())) copies[&old] = &own;
  llvm::SmallVector<llvm::ReturnInst*> returns;
  llvm::CloneFunctionInto(copy, &microtask, copies, llvm::CloneFunctionChangeType::LocalChangesOnly, returns);

  ir.SetInsertPoint(&copy->front().front());
  llvm::AllocaInst* verdict = ir.CreateAlloca(ir.getInt1Ty());
  ir.SetInsertPointPastAllocas(copy);
  ir.CreateStore(ir.getTrue(), verdict);
  for (llvm::ReturnInst* end : returns) {
    ir.SetInsertPoint(end);
    replace(*end, ir.CreateRet(ir.CreateLoad(ir.getInt1Ty(), verdict)));
  }
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(*copy)) {
    llvm::InlineFunctionInfo unused;
    if (call->getCalledFunction() == &inner) llvm::InlineFunction(*call, unused, false, nullptr, false);
  }
  return {copy, verdict};
}

void offer_before_forks(llvm::Function& microtask, llvm::Function* copy, llvm::Constant* site) {
  for (llvm::CallInst* fork : forks_of(microtask)) offer_before(*fork, copy, site);
}

void keep_to_one_team(llvm::Function& microtask) {
  for (llvm::CallInst* inner : forks_of(microtask)) {
    llvm::Function* league = calls_libomp(*inner, "__kmpc_fork_call") ? microtask_of(*inner->getFunction()) : nullptr;
    if (league == nullptr) continue;
    for (llvm::CallInst* fork : forks_of(*league)) {
      for (llvm::CallInst* setting : settings_of(*fork)) setting->eraseFromParent();
    }
  }
}

void form_teams(llvm::Module& host, const llvm::DenseSet<llvm::Function*>& combined) {
  llvm::Function* forker = host.getFunction("__kmpc_fork_call");
  if (forker == nullptr) return;
  for (llvm::User* user : llvm::to_vector(forker->users())) {
    auto* fork = llvm::dyn_cast<llvm::CallInst>(user);
    auto* microtask =
        fork != nullptr ? llvm::dyn_cast<llvm::Function>(fork->getArgOperand(microtask_argument)) : nullptr;
    if (microtask != nullptr && !combined.contains(microtask)) form_team(*fork, *microtask);
  }
}

}  // namespace ferry::compiler
