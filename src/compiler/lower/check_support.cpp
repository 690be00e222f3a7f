#include "compiler/lower/check_support.hpp"

#include <fmt/format.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <optional>

#include "compiler/ir/failures.hpp"
#include "compiler/ir/markers.hpp"
#include "compiler/ir/math_functions.hpp"
#include "compiler/ir/refusal.hpp"

namespace ferry::compiler {
namespace {

/// One mistake brings others with it, as a stream makes virtual calls. The lowest rank is the cause.
struct finding {
  int rank;
  std::string message;
  bool spans_lines = false;  ///< as a lock does, which is released further down
  const llvm::Function* unseen = nullptr;
};

bool is_any_of(llvm::StringRef name, std::initializer_list<llvm::StringRef> names) {
  return llvm::is_contained(names, name);
}

bool is_input_or_output(llvm::StringRef name, llvm::StringRef plain) {
  return (plain.contains("std::") && (plain.contains("stream") || plain.contains("basic_ios"))) ||
         name.contains("printf") || name.contains("scanf") ||
         is_any_of(name, {"puts", "putchar", "putc", "fputs", "fputc", "fwrite", "fread", "fopen", "fflush"});
}

std::string why_unseen(const llvm::Function& callee, const std::string& plain) {
  if (!callee.isDeclaration()) {
    return fmt::format(
        "'{}' is weak, so another definition may take its place on the host; give it a definition that "
        "is not, in a file that Ferry compiles{}",
        plain, or_host_only);
  }
  if (is_any_of(callee.getName(), {"rand", "random", "drand48", "lrand48", "mrand48"})) {
    return fmt::format(
        "'{}' has no visible body and keeps its state on the host; use a <random> engine that is seeded "
        "from the index",
        plain);
  }
  if (callee.getName().contains("_Rb_tree_insert") || callee.getName().contains("_M_need_rehash")) {
    return "a device cannot insert into a map or a set, as `[]` may; look up with at() or find(), and insert before or "
           "after the loop";
  }
  // Such a name is the library's own affair, and would tell the user nothing.
  if (plain.starts_with("std::") || plain.starts_with("__")) {
    return fmt::format(
        "this needs a compiled part of the standard library, which has no visible body; do it before or "
        "after the loop, write a version of your own{}",
        or_host_only);
  }
  return fmt::format(
      "'{}' has no visible body, so it cannot be compiled for a device; build its file with Ferry and "
      "link that as an object or a static library, call a version of your own{}",
      plain, or_host_only);
}

std::string why_not_openmp(llvm::StringRef name) {
  if (name.contains("critical") || name.contains("_lock"))
    return "a device has no locks or critical sections; use `omp atomic`, or a reduction";
  if (name.starts_with("omp_get_thread") || name.starts_with("omp_get_num_threads"))
    return fmt::format("a device has none of OpenMP's threads; call {}() before the loop", name.str());
  return "a device has none of OpenMP's threads, so only `atomic`, `simd` and plain regions can stand inside the loop";
}

std::optional<finding> check_call(const llvm::CallBase& call) {
  if (math_function(call) || failure_reason(call)) return std::nullopt;
  if (is_catch_mark(call)) {
    return finding{0, fmt::format("a device cannot catch exceptions; test for the condition first{}", or_host_only),
                   true};
  }
  if (call.isInlineAsm()) {
    return finding{1, "a device cannot run the host's assembly; write it in C++, under `if (ferry::on_device())`"};
  }
  const auto* callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
  if (callee == nullptr) {
    return finding{3, "a device cannot pass C varargs through a function pointer; call a template"};
  }
  const llvm::StringRef name = callee->getName();
  if (name.starts_with("llvm.threadlocal") || is_marker(call, marker::threads_value)) {
    return finding{1,
                   "a device has no thread_local variables, unless they are small and each iteration sets them before "
                   "it reads them; do that, or use a local variable of the body"};
  }
  if (name.starts_with("ferry.")) return std::nullopt;
  if (callee->isIntrinsic()) return std::nullopt;

  const std::string plain = llvm::demangle(name);
  if (name == "ferry_embed_loop" || llvm::StringRef(plain).starts_with("ferry::detail::run_for_each")) {
    return finding{0, "a body cannot start another parallel loop; use a plain inner loop, or one ferry::extent"};
  }
  if (is_input_or_output(name, plain)) {
    return finding{0,
                   fmt::format("a device has no streams or files; use printf, or store the values and print them after "
                               "the loop{}",
                               or_host_only)};
  }
  if (llvm::StringRef(plain).starts_with("ferry::detail::create_storage"))
    return finding{0, "a body cannot make a ferry::vector; use a std::vector or a std::array for a local one"};
  if (name.starts_with("__cxa_guard_") || name == "__cxa_atexit") {
    return finding{1,
                   "a device cannot initialise a static variable on first use; make it constexpr, or compute it "
                   "before the loop and capture it",
                   true};
  }
  if (name.starts_with("omp_") || name.starts_with("__kmpc_")) {
    return finding{0, why_not_openmp(name), true};
  }
  if (name.starts_with("pthread_")) {
    return finding{1, "a device has no locks or threads; use std::atomic_ref, or ferry::parallel_reduce", true};
  }
  if (callee->isVarArg() && !callee->isDeclaration()) {
    return finding{2, fmt::format("'{}' takes C varargs, which a device cannot pass; make it a template", plain)};
  }
  if (!callee->isDeclaration() && !callee->isInterposable()) {
    return finding{2, fmt::format("'{}' is defined with other parameters than this call passes; declare it in one "
                                  "header, and include that in both files",
                                  plain)};
  }
  return finding{.rank = 2, .message = why_unseen(*callee, plain), .unseen = callee};
}

std::optional<finding> check_type(const llvm::Type& given) {
  const llvm::Type& type = *given.getScalarType();
  if (type.isFloatingPointTy() && !type.isFloatTy() && !type.isDoubleTy()) {
    return finding{1, "a device has no long double or 16-bit floating type; use float or double"};
  }
  if (type.isIntegerTy() && type.getIntegerBitWidth() > 128) {
    return finding{1, "a device has no integers wider than 128 bits; use an array of words"};
  }
  return std::nullopt;
}

std::optional<finding> check(const llvm::Instruction& at) {
  if (auto problem = check_type(*at.getType())) return problem;
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&at)) return check_type(*store->getValueOperand()->getType());
  if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&at)) return check_call(*call);
  if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&at); local != nullptr && !local->isStaticAlloca()) {
    return finding{1,
                   "a device needs the size of a local array when it is compiled; use std::array with a fixed bound"};
  }
  return std::nullopt;
}

}  // namespace

void check_support(llvm::Function& function) {
  std::optional<finding> cause;
  const llvm::Instruction* culprit = nullptr;
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
    for (const llvm::Instruction& at : *block) {
      std::optional<finding> problem = check(at);
      if (!problem || (cause && cause->rank <= problem->rank)) continue;
      cause = std::move(problem);
      culprit = &at;
    }
  }
  if (!cause) return;
  if (cause->unseen != nullptr) throw unseen_callee(*culprit, cause->message, cause->unseen->getName().str());
  if (cause->spans_lines) throw refusal(*culprit, cause->message);
  throw unsupported_use(*culprit, cause->message);
}

}  // namespace ferry::compiler
