#pragma once

// Runs Clang over one text of kernel source.

#include <clang/AST/ASTMutationListener.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <map>
#include <string>
#include <vector>

namespace ferry::frontend {

struct source_text {
  std::string path;
  std::string text;
};

/// The folder above this program's own.
std::string installation();

/// One run of Clang over one file. The AST stays, beside the unoptimised IR. Clang frees none of it, as in its own
/// short runs.
class unit {
 public:
  /// `before` are included ahead of the main file, in order. `others` stand for the files of their paths.
  unit(const std::vector<std::string>& arguments, const source_text& main, const std::vector<source_text>& before = {},
       const std::vector<source_text>& others = {});

  clang::CompilerInstance& clang() const { return clang_; }

  /// Instead of start() and parse().
  std::string preprocess();

  /// Comes before parse().
  clang::Sema& start(clang::ASTMutationListener* listener = nullptr);

  /// The files that it is true of will not be found.
  void hide_files(bool (*is_hidden)(llvm::StringRef path));

  /// If it is set before start(), the bodies of the functions that it is true of are not read.
  bool (*skips_body)(const clang::FunctionDecl&) = nullptr;

  /// If it is set, it may change each declaration at the top level before its code is generated.
  void (*rewrite)(clang::Decl&) = nullptr;

  /// Whether it had no errors.
  bool parse();

  /// Has the function generated even if nothing calls it. Returns its name in the IR.
  std::string require(clang::GlobalDecl function);
  std::string require(const clang::FunctionDecl& function) { return require(&function); }

  /// Throws a rejection. The modules of all units share a context, so they can be linked.
  llvm::Module& generate();

  /// Null for what the compiler made up.
  const clang::Decl* declaration_of(llvm::StringRef symbol) const { return generator_->GetDeclForMangledName(symbol); }

  unsigned errors() const { return clang_.getDiagnostics().getClient()->getNumErrors(); }
  const std::string& log() const { return log_; }

  /// Throws a rejection that shows the log.
  [[noreturn]] void reject() const;

  /// As compile_reply::files.
  std::map<std::string, std::string> files() const;

  /// The base names of the system headers.
  std::vector<std::string> library_files() const;

 private:
  class watched_files;

  std::string path_;
  std::string log_;
  llvm::raw_string_ostream log_stream_{log_};
  watched_files* files_;
  clang::CompilerInstance& clang_ = *new clang::CompilerInstance;
  clang::CodeGenerator* generator_ = nullptr;
};

}  // namespace ferry::frontend
