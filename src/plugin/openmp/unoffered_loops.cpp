#include "plugin/openmp/unoffered_loops.hpp"

#include <clang/Basic/SourceManager.h>

#include "plugin/inspect_body.hpp"
#include "plugin/openmp/mark_loops.hpp"
#include "plugin/remarks.hpp"

namespace ferry::compiler {

void remark_on_unoffered(clang::ASTContext& context, llvm::ArrayRef<clang::OMPLoopDirective*> loops,
                         llvm::ArrayRef<const clang::Decl*> embeds) {
  std::vector<clang::Stmt*> offered;
  llvm::copy_if(loops, std::back_inserter(offered),
                [](const clang::OMPLoopDirective* loop) { return shares_iterations(*loop); });
  if (offered.size() == loops.size()) return;
  const clang::SourceManager& files = context.getSourceManager();
  // A generic lambda has its loop once for each instance, and once more as it was written.
  llvm::DenseSet<clang::SourceLocation> inside;
  for (const clang::OMPLoopDirective* loop : find_reach(context, embeds, offered).openmp_loops)
    inside.insert(loop->getBeginLoc());
  for (const clang::OMPLoopDirective* loop : loops) {
    if (inside.contains(loop->getBeginLoc()) || files.isInSystemHeader(loop->getBeginLoc())) continue;
    remark(place_in_source(files, loop->getBeginLoc()),
           clang::isOpenMPTaskLoopDirective(loop->getDirectiveKind())
               ? "the loop stays on the host: a device has no tasks; use `parallel for`"
               : "the loop is not offered: with `simd` alone, iterations may depend on each other; if they do not, "
                 "write `parallel for simd`");
  }
}

}  // namespace ferry::compiler
