#include "plugin/openmp/mark_loops.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/ExprOpenMP.h>
#include <clang/AST/StmtCXX.h>
#include <fmt/format.h>

#include "plugin/ast_text.hpp"
#include "plugin/clang_versions.hpp"
#include "plugin/describe_types.hpp"
#include "plugin/inspect_body.hpp"
#include "plugin/openmp/directive.hpp"

namespace ferry::compiler {
namespace {

/// Clang's own code round the loop carries out these clauses, whoever runs the iterations.
bool allows_device(const clang::OMPClause& clause) {
  using namespace llvm::omp;
  if (const auto* reduction = llvm::dyn_cast<clang::OMPReductionClause>(&clause))
    return llvm::is_contained({clang::OMPC_REDUCTION_unknown, clang::OMPC_REDUCTION_default}, reduction->getModifier());
  if (const auto* last = llvm::dyn_cast<clang::OMPLastprivateClause>(&clause))
    return last->getKind() == clang::OMPC_LASTPRIVATE_unknown;
  return llvm::is_contained(
      {OMPC_aligned,       OMPC_bind,          OMPC_collapse,     OMPC_default,         OMPC_defaultmap,
       OMPC_device,        OMPC_dist_schedule, OMPC_firstprivate, OMPC_has_device_addr, OMPC_if,
       OMPC_is_device_ptr, OMPC_linear,        OMPC_map,          OMPC_nontemporal,     OMPC_nowait,
       OMPC_num_teams,     OMPC_num_threads,   OMPC_order,        OMPC_private,         OMPC_proc_bind,
       OMPC_safelen,       OMPC_schedule,      OMPC_shared,       OMPC_simdlen,         OMPC_thread_limit},
      clause.getClauseKind());
}

directive read_clauses(const clang::OMPLoopDirective& loop, const clang::ASTContext& context) {
  const auto [file, line, column] = place_in_source(context.getSourceManager(), loop.getBeginLoc());
  const clang::OpenMPDirectiveKind kind = loop.getDirectiveKind();
  directive read{.file = file,
                 .line = line,
                 .column = column,
                 .is_combined = clang::isOpenMPParallelDirective(kind) || clang::isOpenMPTeamsDirective(kind),
                 .starts_teams = clang::isOpenMPTeamsDirective(kind),
                 .has_reduction = loop.hasClausesOfKind<clang::OMPReductionClause>(),
                 .collapsed = loop.getLoopsNumber()};
  if (const auto* schedule = loop.getSingleClause<clang::OMPScheduleClause>()) {
    read.names_static_schedule = schedule->getScheduleKind() == clang::OMPC_SCHEDULE_static;
    const clang::Expr* size = schedule->getChunkSize();
    const std::optional<llvm::APSInt> known = size != nullptr ? size->getIntegerConstantExpr(context) : std::nullopt;
    read.has_long_chunks = size != nullptr && !(known && *known == 1);
  }
  for (const clang::OMPClause* clause : loop.clauses()) {
    if (!allows_device(*clause))
      read.objection = fmt::format("this `{}` clause needs the host's threads",
                                   llvm::omp::getOpenMPClauseName(clause->getClauseKind()).str());
  }
  return read;
}

bool is_listed_as_private(const clang::OMPLoopDirective& loop, const clang::Decl& variable) {
  const auto is_it = [&](const clang::Expr* item) {
    const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(item->IgnoreParenImpCasts());
    return name != nullptr && name->getDecl() == &variable;
  };
  return llvm::any_of(loop.getClausesOfKind<clang::OMPPrivateClause>(),
                      [&](const clang::OMPPrivateClause* clause) { return llvm::any_of(listed_in(*clause), is_it); });
}

/// The mentions of variables and of `this` that the code generator can evaluate at the top of the body.
class mention_finder {
 public:
  explicit mention_finder(clang::OMPLoopDirective& loop) {
    walk(loop.getRawStmt(), [&](clang::Stmt& at) {
      if (const auto* statement = llvm::dyn_cast<clang::DeclStmt>(&at))
        skipped_.insert(statement->decl_begin(), statement->decl_end());
    });
    // A pointer to a reduced section is left without a type, so that the IR shows which array it leads to.
    for (const auto* reduction : loop.getClausesOfKind<clang::OMPReductionClause>()) {
      for (const clang::Expr* item : listed_in(*reduction)) skip_base_pointer(item);
    }
  }

  void search(clang::Stmt* at) {
    if (at == nullptr || llvm::isa<clang::UnaryExprOrTypeTraitExpr, clang::CXXNoexceptExpr>(at)) return;
    if (auto* name = llvm::dyn_cast<clang::DeclRefExpr>(at)) {
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(name->getDecl());
      if (variable != nullptr && has_address(*name, *variable) && skipped_.insert(variable).second)
        found.push_back(name);
    } else if (auto* self = llvm::dyn_cast<clang::CXXThisExpr>(at)) {
      if (skipped_.insert(nullptr).second) found.push_back(self);
    } else if (auto* lambda = llvm::dyn_cast<clang::LambdaExpr>(at)) {
      for (clang::Expr* capture : lambda->capture_inits()) search(capture);
    } else {
      for (clang::Stmt* part : at->children()) search(part);
    }
  }

  std::vector<clang::Expr*> found;

 private:
  static bool has_address(const clang::DeclRefExpr& name, const clang::VarDecl& variable) {
    return name.isNonOdrUse() == clang::NOUR_None && name.isGLValue() && !name.refersToBitField() &&
           !name.refersToGlobalRegisterVar() && variable.getTLSKind() == clang::VarDecl::TLS_None &&
           !variable.hasAttr<clang::OMPThreadPrivateDeclAttr>() && !name.isInstantiationDependent();
  }

  void skip_base_pointer(const clang::Expr* item) {
    item = item->IgnoreParenImpCasts();
    if (const auto* section = llvm::dyn_cast<clang::ArraySectionExpr>(item))
      return skip_base_pointer(section->getBase());
    if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(item))
      return skip_base_pointer(element->getBase());
    if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(item);
        name != nullptr && name->getType()->isPointerType())
      skipped_.insert(name->getDecl());
  }

  llvm::DenseSet<const clang::Decl*> skipped_;
};

/// A program that includes none of Ferry's headers may still set a body's limits.
std::int64_t number_in_macro(clang::Preprocessor& macros, llvm::StringRef name, std::int64_t least,
                             std::int64_t otherwise) {
  const clang::MacroInfo* macro = macros.getMacroInfo(macros.getIdentifierInfo(name));
  if (macro == nullptr) return otherwise;
  std::int64_t number = 0;
  if (macro->getNumTokens() == 1 &&
      !llvm::StringRef(macros.getSpelling(macro->tokens().front())).getAsInteger(0, number) && number >= least)
    return number;
  macros.Diag(macro->getDefinitionLoc(), macros.getDiagnostics().getCustomDiagID(
                                             clang::DiagnosticsEngine::Error,
                                             "ferry: for OpenMP's loops, define %0 as a plain number of at least %1"))
      << name << static_cast<int>(least);
  return otherwise;
}

class loop_marker_maker {
 public:
  loop_marker_maker(clang::ASTContext& context, clang::Preprocessor& macros, llvm::DenseSet<const clang::Stmt*>& marked)
      : context_(context), marked_(marked) {
    limits_.recursion_depth = number_in_macro(macros, "FERRY_RECURSION_DEPTH", 1, limits_.recursion_depth);
    limits_.scratch_bytes = number_in_macro(macros, "FERRY_SCRATCH_BYTES", 0, limits_.scratch_bytes);
    clang::FunctionProtoType::ExtProtoInfo details;
    details.Variadic = true;
    const clang::QualType type = context.getFunctionType(context.VoidTy, {context.VoidPtrTy}, details);
    marker_ = clang::FunctionDecl::Create(context, context.getTranslationUnitDecl(), {}, {},
                                          &context.Idents.get(loop_marker), type, nullptr, clang::SC_Extern);
    marker_->setParams(clang::ParmVarDecl::Create(context, marker_, {}, {}, nullptr, context.VoidPtrTy, nullptr,
                                                  clang::SC_None, nullptr));
    marker_->addAttr(symbol_attribute(context, loop_marker));
    marker_->addAttr(clang::NoThrowAttr::CreateImplicit(context));
  }

  void mark(clang::OMPLoopDirective& loop) {
    std::vector<clang::Stmt*> nest;
    clang::OMPLoopBasedDirective::doForAllLoops(loop.getRawStmt(), true, loop.getLoopsNumber(),
                                                [&](unsigned /*depth*/, clang::Stmt* each) {
                                                  nest.push_back(each);
                                                  return false;
                                                });
    // Instances of a template share the statements that depend on nothing.
    if (nest.empty() || !marked_.insert(nest.back()).second) return;
    mention_finder mentions(loop);
    visit_loop(*nest.front(), [&](auto& outer) { mentions.search(outer.getBody()); });
    clang::Expr* call = call_for(loop, mentions.found);
    visit_loop(*nest.back(), [&](auto& inner) {
      inner.setBody(clang::CompoundStmt::Create(context_, {call, inner.getBody()}, {}, inner.getBody()->getBeginLoc(),
                                                inner.getBody()->getEndLoc()));
    });
  }

 private:
  static void visit_loop(clang::Stmt& loop, const auto& visit) {
    if (auto* counted = llvm::dyn_cast<clang::ForStmt>(&loop)) visit(*counted);
    if (auto* over_range = llvm::dyn_cast<clang::CXXForRangeStmt>(&loop)) visit(*over_range);
  }

  clang::Expr* call_for(const clang::OMPLoopDirective& loop, llvm::ArrayRef<clang::Expr*> mentions) {
    const clang::SourceLocation location = loop.getBeginLoc();
    directive described = read_clauses(loop, context_);
    described.recursion_depth = limits_.recursion_depth;
    described.scratch_bytes = limits_.scratch_bytes;
    loop_description table{.is_offered = true};
    type_describer types(context_, table.types);
    table.root = types.describe(context_.VoidPtrTy);
    std::vector<clang::Expr*> arguments(1);
    for (clang::Expr* mention : mentions) {
      const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(mention);
      const clang::QualType type = name != nullptr ? mention->getType() : mention->getType()->getPointeeType();
      described.variables.push_back({name != nullptr ? name->getDecl()->getNameAsString() : "", types.describe(type),
                                     types.describe(context_.getLValueReferenceType(type)),
                                     name != nullptr && is_listed_as_private(loop, *name->getDecl())});
      arguments.push_back(name == nullptr ? mention
                                          : clang::UnaryOperator::Create(context_, mention, clang::UO_AddrOf,
                                                                         context_.VoidPtrTy, clang::VK_PRValue,
                                                                         clang::OK_Ordinary, location, false, {}));
    }
    described.types = serialize(table);
    arguments[0] = clang::ImplicitCastExpr::Create(context_, context_.VoidPtrTy, clang::CK_BitCast,
                                                   string_argument(context_, serialize(described), location), nullptr,
                                                   clang::VK_PRValue, {});
    auto* name =
        clang::DeclRefExpr::Create(context_, {}, {}, marker_, false, location, marker_->getType(), clang::VK_LValue);
    auto* callee =
        clang::ImplicitCastExpr::Create(context_, context_.getPointerType(marker_->getType()),
                                        clang::CK_FunctionToPointerDecay, name, nullptr, clang::VK_PRValue, {});
    return clang::CallExpr::Create(context_, callee, arguments, context_.VoidTy, clang::VK_PRValue, location, {});
  }

  clang::ASTContext& context_;
  llvm::DenseSet<const clang::Stmt*>& marked_;
  module::loop_traits limits_;
  clang::FunctionDecl* marker_;
};

}  // namespace

bool shares_iterations(const clang::OMPLoopDirective& loop) {
  const clang::OpenMPDirectiveKind kind = loop.getDirectiveKind();
  return clang::isOpenMPWorksharingDirective(kind) || clang::isOpenMPDistributeDirective(kind) ||
         clang::isOpenMPGenericLoopDirective(kind);
}

void loop_marks::add(clang::ASTContext& context, llvm::ArrayRef<clang::OMPLoopDirective*> loops) {
  if (loops.empty()) return;
  loop_marker_maker markers(context, macros_, marked_);
  for (clang::OMPLoopDirective* loop : loops) {
    if (shares_iterations(*loop) && !loop->getInnermostCapturedStmt()->getCapturedDecl()->isDependentContext())
      markers.mark(*loop);
  }
}

void loop_marks::add_early(const clang::Decl& parsed) {
  constexpr unsigned first_late_version = 50;
  clang::ASTContext& context = parsed.getASTContext();
  const unsigned version = context.getLangOpts().OpenMP;
  if (version == 0 || version >= first_late_version || context.getDiagnostics().hasErrorOccurred()) return;
  if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::ExportDecl>(parsed)) {
    for (const clang::Decl* inner : llvm::cast<clang::DeclContext>(parsed).noload_decls()) add_early(*inner);
  }
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&parsed);
  if (function == nullptr || !function->doesThisDeclarationHaveABody() || function->isTemplated()) return;
  std::vector<clang::OMPLoopDirective*> loops;
  walk(function->getBody(), [&](clang::Stmt& at) {
    if (auto* loop = llvm::dyn_cast<clang::OMPLoopDirective>(&at)) loops.push_back(loop);
  });
  add(context, loops);
}

}  // namespace ferry::compiler
