#include "plugin/inspect_body.hpp"

#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/Path.h>

#include <optional>
#include <set>

#include "plugin/describe_types.hpp"

namespace ferry::compiler {
namespace {

using bounds = constant_bounds;

class reach_finder {
 public:
  explicit reach_finder(const clang::SourceManager& files) : files_(files) {}

  reach run(llvm::ArrayRef<const clang::Decl*> roots, llvm::ArrayRef<clang::Stmt*> statements) {
    for (const clang::Decl* root : roots) add(root);
    for (clang::Stmt* each : statements) search(each);
    for (std::size_t k = 0; k < functions_.size(); ++k) enter(*functions_[k]);
    reach found{{globals_.begin(), globals_.end()}, {}, openmp_loops_.takeVector(), std::move(call_sites_)};
    llvm::copy_if(library_files_, std::back_inserter(found.library_files),
                  [&](const std::string& name) { return !users_files_.contains(name); });
    return found;
  }

 private:
  void search(clang::Stmt* start) {
    walk(start, [this](clang::Stmt& at) { visit(at); });
  }

  void enter(const clang::FunctionDecl& function) {
    const clang::SourceLocation location = files_.getExpansionLoc(function.getBody()->getBeginLoc());
    const bool is_library = files_.isInSystemHeader(location) || is_in_ferry(function);
    outer_call_ = is_library ? std::optional(call_sites_.lookup(function.getCanonicalDecl())) : std::nullopt;
    if (const clang::PresumedLoc place = files_.getPresumedLoc(location); place.isValid()) {
      (is_library ? library_files_ : users_files_).insert(llvm::sys::path::filename(place.getFilename()).str());
    }
    search(function.getBody());
    if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&function)) {
      for (const clang::CXXCtorInitializer* member : constructor->inits()) search(member->getInit());
      add(constructor->getParent()->getDestructor());
    }
  }

  void add(const clang::Decl* used) {
    if (const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(used)) {
      const clang::FunctionDecl* definition = nullptr;
      if (function->getBody(definition) != nullptr) functions_.insert(definition);
    } else if (const auto* variable = llvm::dyn_cast_or_null<clang::VarDecl>(used)) {
      if (!variable->hasGlobalStorage() || variable->isTemplated() || !globals_.insert(variable->getMostRecentDecl())) {
        return;
      }
      // A constant may be folded into a body, and a variable may hold a function for a body to call.
      search(const_cast<clang::Expr*>(variable->getAnyInitializer()));
    }
  }

  void visit(clang::Stmt& at) {
    if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&at)) {
      const clang::SourceLocation call = outer_call_.value_or(name->getBeginLoc());
      if (call.isValid() && llvm::isa<clang::FunctionDecl>(name->getDecl()))
        call_sites_.try_emplace(name->getDecl()->getCanonicalDecl(), call);
      add(name->getDecl());
      const auto* local = llvm::dyn_cast<clang::VarDecl>(name->getDecl());
      if (local != nullptr && name->isNonOdrUse() == clang::NOUR_Constant && folded_.insert(local).second) {
        search(const_cast<clang::Expr*>(local->getAnyInitializer()));
      }
    } else if (auto* loop = llvm::dyn_cast<clang::OMPLoopDirective>(&at)) {
      openmp_loops_.insert(loop);
    } else if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(&at)) {
      add(member->getMemberDecl());
    } else if (const auto* construction = llvm::dyn_cast<clang::CXXConstructExpr>(&at)) {
      add(construction->getConstructor());
    } else if (const auto* inherited = llvm::dyn_cast<clang::CXXInheritedCtorInitExpr>(&at)) {
      add(inherited->getConstructor());
    } else if (const auto* allocation = llvm::dyn_cast<clang::CXXNewExpr>(&at)) {
      add(allocation->getOperatorNew());
    } else if (auto* argument = llvm::dyn_cast<clang::CXXDefaultArgExpr>(&at)) {
      search(argument->getExpr());
    } else if (auto* initializer = llvm::dyn_cast<clang::CXXDefaultInitExpr>(&at)) {
      search(initializer->getExpr());
    } else if (const auto* statement = llvm::dyn_cast<clang::DeclStmt>(&at); statement && statement->isSingleDecl()) {
      const auto* parts = llvm::dyn_cast<clang::DecompositionDecl>(statement->getSingleDecl());
      if (parts == nullptr) return;
      for (const clang::BindingDecl* part : parts->bindings()) {
        if (clang::VarDecl* holder = part->getHoldingVar()) search(holder->getInit());
      }
    }
  }

  const clang::SourceManager& files_;
  llvm::SetVector<const clang::FunctionDecl*> functions_;
  llvm::SetVector<const clang::VarDecl*> globals_;
  llvm::SetVector<clang::OMPLoopDirective*, std::vector<clang::OMPLoopDirective*>> openmp_loops_;
  llvm::DenseSet<const clang::VarDecl*> folded_;
  llvm::DenseMap<const clang::Decl*, clang::SourceLocation> call_sites_;
  std::optional<clang::SourceLocation> outer_call_;  ///< while a library's function is searched
  std::set<std::string> library_files_;
  std::set<std::string> users_files_;
};

std::optional<std::int64_t> constant_of(const clang::Expr& argument, const clang::ASTContext& context) {
  clang::Expr::EvalResult result;
  if (argument.isValueDependent() || !argument.EvaluateAsInt(result, context)) return std::nullopt;
  return result.Val.getInt().tryExtValue();
}

bounds bounds_in(const clang::CallExpr& call, const clang::ASTContext& context) {
  const auto class_name = [&](unsigned argument) {
    const clang::CXXRecordDecl* record = call.getArg(argument)->getType()->getAsCXXRecordDecl();
    return record != nullptr ? record->getNameAsString() : std::string();
  };
  // A device, a group or a communicator may come first.
  const unsigned first =
      llvm::is_contained({"begin", "range"}, call.getDirectCallee()->getParamDecl(0)->getName()) ? 0 : 1;
  const bool is_box = class_name(first) == "box";
  bounds found;
  const auto add = [&](unsigned dimension, std::optional<std::int64_t> begin, std::optional<std::int64_t> end) {
    if (begin && end) found[static_cast<int>(dimension)] = {*begin, *end};
  };
  if (!is_box && class_name(first) != "extent") {
    add(0, constant_of(*call.getArg(first), context), constant_of(*call.getArg(first + 1), context));
    return found;
  }
  const auto construction = [](const clang::Expr* argument) {
    return llvm::dyn_cast<clang::CXXConstructExpr>(argument->IgnoreImplicit()->IgnoreCasts());
  };
  const clang::CXXConstructExpr* sides = construction(call.getArg(first));
  for (unsigned dimension = 0; sides != nullptr && dimension < sides->getNumArgs(); ++dimension) {
    if (!is_box) {
      add(dimension, 0, constant_of(*sides->getArg(dimension), context));
    } else if (const auto* side = construction(sides->getArg(dimension)); side != nullptr && side->getNumArgs() == 2) {
      add(dimension, constant_of(*side->getArg(0), context), constant_of(*side->getArg(1), context));
    }
  }
  return found;
}

}  // namespace

void walk(clang::Stmt* start, llvm::function_ref<void(clang::Stmt&)> visit) {
  for (std::vector<clang::Stmt*> pending{start}; !pending.empty();) {
    clang::Stmt* at = pending.back();
    pending.pop_back();
    if (at == nullptr) continue;
    visit(*at);
    llvm::append_range(pending, at->children());
    if (auto* region = llvm::dyn_cast<clang::CapturedStmt>(at)) pending.push_back(region->getCapturedStmt());
  }
}

reach find_reach(clang::ASTContext& context, llvm::ArrayRef<const clang::Decl*> roots,
                 llvm::ArrayRef<clang::Stmt*> statements) {
  return reach_finder(context.getSourceManager()).run(roots, statements);
}

expression_place place_in_source(const clang::SourceManager& files, clang::SourceLocation location) {
  const clang::PresumedLoc place = files.getPresumedLoc(files.getExpansionLoc(location));
  if (place.isInvalid()) return {};
  return {place.getFilename(), place.getLine(), place.getColumn()};
}

bounds find_literal_bounds(const clang::CXXRecordDecl& closure) {
  const auto* enclosing = llvm::dyn_cast<clang::FunctionDecl>(closure.getDeclContext());
  if (enclosing == nullptr) return {};
  std::vector<bounds> found;
  walk(enclosing->getBody(), [&](clang::Stmt& at) {
    const auto* call = llvm::dyn_cast<clang::CallExpr>(&at);
    const clang::FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
    if (callee == nullptr || !is_in_ferry(*callee) || !callee->getNameAsString().starts_with("parallel_")) return;
    const auto is_closure = [&](const clang::Expr* argument) {
      return argument->getType()->getAsCXXRecordDecl() == &closure;
    };
    if (llvm::any_of(call->arguments(), is_closure)) found.push_back(bounds_in(*call, closure.getASTContext()));
  });
  return found.size() == 1 ? found.front() : bounds{};
}

void warn_of_copied_vectors(const clang::CXXRecordDecl& closure) {
  clang::DiagnosticsEngine& diagnostics = closure.getASTContext().getDiagnostics();
  const unsigned warning = diagnostics.getCustomDiagID(
      clang::DiagnosticsEngine::Warning,
      "ferry: the vector %0 is captured by value, which copies all of it at each call; capture it with [&], or capture "
      "a std::span of it");
  for (const auto [capture, member] : llvm::zip(closure.captures(), closure.fields())) {
    if (!capture.capturesVariable() || capture.getCapturedVar()->isInitCapture()) continue;
    if (is_vector(member->getType())) diagnostics.Report(capture.getLocation(), warning) << capture.getCapturedVar();
  }
}

}  // namespace ferry::compiler
