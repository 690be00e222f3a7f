#include "frontend/clang/generated_code.hpp"

#include <clang/Lex/Preprocessor.h>

namespace ferry::frontend {

std::string generated_code::name_of(clang::QualType type) {
  std::string name = "ferry_type_" + std::to_string(types_++);
  clang::ASTContext& ast = context();
  sema_.PushOnScopeChains(clang::TypedefDecl::Create(ast, ast.getTranslationUnitDecl(), {}, {}, &ast.Idents.get(name),
                                                     ast.getTrivialTypeSourceInfo(type.getUnqualifiedType())),
                          sema_.TUScope);
  return name;
}

std::string generated_code::name_of_pointer_to(clang::QualType type) {
  clang::Qualifiers dropped;
  type = context().getUnqualifiedArrayType(type, dropped);
  if (sema_.getLangOpts().OpenCL) type = context().getAddrSpaceQualType(type, clang::LangAS::opencl_generic);
  return name_of(context().getPointerType(type));
}

bool generated_code::has_macro(llvm::StringRef name) const { return sema_.getPreprocessor().isMacroDefined(name); }

void generated_code::enter(clang::SourceLocation from) {
  const clang::FileID added = sema_.getSourceManager().createFileID(llvm::MemoryBuffer::getMemBufferCopy(text_, file),
                                                                    clang::SrcMgr::C_System, 0, 0, from);
  sema_.getPreprocessor().EnterSourceFile(added, nullptr, from);
}

}  // namespace ferry::frontend
