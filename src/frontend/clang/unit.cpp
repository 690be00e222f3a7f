#include "frontend/clang/unit.hpp"

#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Parse/ParseAST.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/VirtualFileSystem.h>
#if LLVM_VERSION_MAJOR >= 22
#include <clang/Driver/CreateInvocationFromArgs.h>
#endif

#include <filesystem>
#include <set>

#include "frontend/clang/rejection.hpp"
#include "module/hash.hpp"
#include "module/toolchain.hpp"

namespace ferry::frontend {
namespace {

/// Holds back the end of code generation, so that more functions can be asked for.
class open_ended_consumer final : public clang::MultiplexConsumer {
 public:
  open_ended_consumer(std::vector<std::unique_ptr<clang::ASTConsumer>> consumers, const unit& source)
      : MultiplexConsumer(std::move(consumers)), source_(source) {}

  void HandleTranslationUnit(clang::ASTContext& /*context*/) override {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    if (source_.rewrite != nullptr) {
      for (clang::Decl* declared : group) source_.rewrite(*declared);
    }
    return MultiplexConsumer::HandleTopLevelDecl(group);
  }

  bool shouldSkipFunctionBody(clang::Decl* declared) override {
    return declared->getAsFunction() != nullptr && source_.skips_body(*declared->getAsFunction());
  }

 private:
  const unit& source_;
};

llvm::LLVMContext& shared_context() {
  static auto& context = *new llvm::LLVMContext;
  return context;
}

#if LLVM_VERSION_MAJOR >= 22

clang::DiagnosticConsumer* printer_to(llvm::raw_ostream& log, clang::DiagnosticOptions& options) {
  return new clang::TextDiagnosticPrinter(log, options);
}

auto diagnostics_to(llvm::raw_ostream& log, clang::DiagnosticOptions& options) {
  return clang::CompilerInstance::createDiagnostics(*llvm::vfs::getRealFileSystem(), options, printer_to(log, options));
}

void read_through(clang::CompilerInstance& clang, llvm::vfs::FileSystem* files) {
  clang.setVirtualFileSystem(files);
  clang.createFileManager();
  clang.createSourceManager();
}

#else

clang::DiagnosticConsumer* printer_to(llvm::raw_ostream& log, clang::DiagnosticOptions& options) {
  return new clang::TextDiagnosticPrinter(log, &options);
}

auto diagnostics_to(llvm::raw_ostream& log, clang::DiagnosticOptions& options) {
  return clang::CompilerInstance::createDiagnostics(&options, printer_to(log, options));
}

void read_through(clang::CompilerInstance& clang, llvm::vfs::FileSystem* files) {
  clang.createSourceManager(*clang.createFileManager(files));
}

#endif

}  // namespace

/// Notes what was looked for in vain, since a file that appears there changes the result.
class unit::watched_files final : public llvm::vfs::ProxyFileSystem {
 public:
  watched_files() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    if (is_hidden != nullptr && is_hidden(path.str()))
      return std::make_error_code(std::errc::no_such_file_or_directory);
    auto found = ProxyFileSystem::status(path);
    if (!found) missing.insert(path.str());
    return found;
  }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override {
    const auto found = status(path);
    if (!found) return found.getError();
    if (found->isOther()) return std::make_error_code(std::errc::not_supported);  // a pipe or a device may never end
    if (found->getSize() > module::largest_source) return std::make_error_code(std::errc::file_too_large);
    return ProxyFileSystem::openFileForRead(path);
  }

  std::set<std::string> missing;
  bool (*is_hidden)(llvm::StringRef path) = nullptr;
};

std::string installation() { return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path(); }

unit::unit(const std::vector<std::string>& arguments, const source_text& main, const std::vector<source_text>& before,
           const std::vector<source_text>& others)
    : path_(main.path), files_(new watched_files) {
  // At -O2 Clang emits the bodies of inline functions that are defined elsewhere too. No pass runs.
  const std::string resources = installation() + "/lib/ferry/clang";
  std::vector<const char*> words{
      "--no-default-config",  "-resource-dir",          resources.c_str(),           "-O2",
      "-fsyntax-only",        "-gline-tables-only",     "-fdebug-compilation-dir=.", "-fno-math-errno",
      "-fno-strict-aliasing", "-fno-color-diagnostics", "-Qunused-arguments"};
  const std::vector<std::string> driver = module::clang_of(installation());
  for (const std::string& word : llvm::reverse(driver)) words.insert(words.begin(), word.c_str());
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back("-");  // a real name could be taken for an option

  clang::CreateInvocationOptions how;
  how.Diags = diagnostics_to(log_stream_, *new clang::DiagnosticOptions);
  const std::unique_ptr<clang::CompilerInvocation> invocation = clang::createInvocation(words, how);
  if (invocation == nullptr) reject_request("Clang does not take these options: " + log_);
  clang_.getInvocation() = *invocation;
#if LLVM_VERSION_MAJOR >= 22
  clang_.setVirtualFileSystem(files_);
#endif
  clang_.createDiagnostics(printer_to(log_stream_, clang_.getDiagnosticOpts()));

  clang::PreprocessorOptions& preprocessor = clang_.getPreprocessorOpts();
  const auto provide = [&](const source_text& file) {
    preprocessor.addRemappedFile(file.path, llvm::MemoryBuffer::getMemBufferCopy(file.text, file.path).release());
  };
  provide(main);
  llvm::for_each(others, provide);
  for (const source_text& file : before) {
    provide(file);
    preprocessor.Includes.push_back(file.path);
  }

  if (!clang_.createTarget()) reject();
  read_through(clang_, files_);
  clang_.createPreprocessor(clang::TU_Complete);
  if (!clang_.InitializeSourceManager({main.path, clang_.getFrontendOpts().Inputs.front().getKind()})) reject();
  clang_.getDiagnosticClient().BeginSourceFile(clang_.getLangOpts(), &clang_.getPreprocessor());
}

std::string unit::preprocess() {
  std::string text;
  llvm::raw_string_ostream stream(text);
  clang::DoPrintPreprocessedInput(clang_.getPreprocessor(), &stream, clang_.getPreprocessorOutputOpts());
  if (errors() > 0) reject();
  return text;
}

clang::Sema& unit::start(clang::ASTMutationListener* listener) {
  clang::Preprocessor& preprocessor = clang_.getPreprocessor();
  preprocessor.getBuiltinInfo().initializeBuiltins(preprocessor.getIdentifierTable(), clang_.getLangOpts());
  clang_.createASTContext();
  clang_.getASTContext().setASTMutationListener(listener);
  std::unique_ptr<clang::CodeGenerator> generator(
      clang::CreateLLVMCodeGen(clang_.getDiagnostics(), path_, files_, clang_.getHeaderSearchOpts(),
                               clang_.getPreprocessorOpts(), clang_.getCodeGenOpts(), shared_context()));
  generator_ = generator.get();
  std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
  consumers.push_back(std::move(generator));
  clang_.setASTConsumer(std::make_unique<open_ended_consumer>(std::move(consumers), *this));
  clang_.createSema(clang::TU_Complete, nullptr);
  return clang_.getSema();
}

void unit::hide_files(bool (*is_hidden)(llvm::StringRef path)) { files_->is_hidden = is_hidden; }

bool unit::parse() {
  clang::ParseAST(clang_.getSema(), /*PrintStats=*/false, /*SkipFunctionBodies=*/skips_body != nullptr);
  return errors() == 0;
}

std::string unit::require(clang::GlobalDecl function) {
  generator_->GetAddrOfGlobal(function, false);
  return generator_->GetMangledName(function).str();
}

llvm::Module& unit::generate() {
  generator_->HandleTranslationUnit(clang_.getASTContext());
  if (errors() > 0) reject();
  return *generator_->GetModule();
}

void unit::reject() const { reject_source(path_ + " does not compile", log_); }

std::map<std::string, std::string> unit::files() const {
  std::map<std::string, std::string> found;
  for (const std::string& path : files_->missing) found[path];
  const clang::SourceManager& sources = clang_.getSourceManager();
  for (const auto& [file, content] : llvm::make_range(sources.fileinfo_begin(), sources.fileinfo_end())) {
    const auto bytes = content->getBufferDataIfLoaded();
    if (content->BufferOverridden) {
      found.erase(file.getName().str());
    } else if (bytes) {
      found[file.getName().str()] = module::hash_of(*bytes);
    }
  }
  return found;
}

std::vector<std::string> unit::library_files() const {
  std::set<std::string> names;
  const clang::SourceManager& sources = clang_.getSourceManager();
  for (unsigned k = 0; k < sources.local_sloc_entry_size(); ++k) {
    const clang::SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(k);
    if (!entry.isFile()) continue;
    const llvm::StringRef name = entry.getFile().getName();
    if (clang::SrcMgr::isSystem(entry.getFile().getFileCharacteristic()) || name.starts_with("/<ferry")) {
      names.insert(llvm::sys::path::filename(name).str());
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace ferry::frontend
