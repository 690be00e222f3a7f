#include "frontend/cuda/cuda_source.hpp"

#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>

#include "frontend/clang/cuda_marks.hpp"
#include "frontend/cuda/cuda_arithmetic.hpp"

namespace ferry::embedded {
extern const std::string_view cuda_language;
extern const std::string_view cuda_vectors;
extern const std::string_view cuda_threads;
extern const std::string_view cuda_warps;
extern const std::string_view cuda_maths;
}  // namespace ferry::embedded

namespace ferry::frontend {
namespace {

constexpr const char* toolkit_folder = "/<ferry toolkit>";

/// The library has what device code takes from these, so they are empty, also where a toolkit is installed.
std::vector<source_text> toolkit_headers() {
  std::vector<source_text> headers;
  for (const char* name : {"builtin_types", "cuda", "cuda_profiler_api", "cuda_runtime", "cuda_runtime_api",
                           "device_atomic_functions", "device_functions", "device_launch_parameters", "driver_types",
                           "host_defines", "math_constants", "math_functions", "vector_functions", "vector_types"}) {
    headers.push_back({fmt::format("{}/{}.h", toolkit_folder, name), ""});
  }
  return headers;
}

bool is_toolkit_name(llvm::StringRef name) {
  return llvm::any_of(std::array{"channel_descriptor",
                                 "cooperative_groups",
                                 "cuComplex",
                                 "cub/",
                                 "cublas",
                                 "cuda",
                                 "cudnn",
                                 "cufft",
                                 "cupti",
                                 "curand",
                                 "cusolver",
                                 "cusparse",
                                 "mma.h",
                                 "nccl",
                                 "npp",
                                 "nvml",
                                 "nvrtc",
                                 "nvToolsExt",
                                 "nvtx",
                                 "sm_",
                                 "texture_",
                                 "thrust/"},
                      [&](const char* start) { return name.starts_with(start); });
}

/// These would declare the library's names again. Hidden, they leave a file meaning the same on every machine.
bool is_installed_toolkit_header(llvm::StringRef path) {
  return (path.consume_front("/usr/include/") || path.consume_front("/usr/local/include/")) && is_toolkit_name(path);
}

bool is_host_code(const clang::FunctionDecl& function) {
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  return !has_mark(function, kernel_mark) && !has_mark(function, device_mark) &&
         function.getParentFunctionOrMethod() == nullptr &&
         !sources.isInSystemHeader(sources.getExpansionLoc(function.getLocation()));
}

/// Host code includes libraries that need not be installed. A header in quotes is the user's own, and must be there.
class missing_headers final : public clang::PPCallbacks {
 public:
  explicit missing_headers(clang::DiagnosticsEngine& messages) : messages_(messages) {}

  bool FileNotFound(llvm::StringRef /*name*/) override { return true; }

  void InclusionDirective(clang::SourceLocation /*hash*/, const clang::Token& /*include*/, llvm::StringRef name,
                          bool is_angled, clang::CharSourceRange range, clang::OptionalFileEntryRef file,
                          llvm::StringRef /*folder*/, llvm::StringRef /*relative*/, const clang::Module* /*module*/,
                          bool /*is_imported*/, clang::SrcMgr::CharacteristicKind /*kind*/) override {
    if (file) return;
    const bool is_users = !messages_.getSourceManager().isInSystemHeader(range.getBegin());
    const bool may_be_missing = (is_angled && is_users) || is_toolkit_name(name);
    using enum clang::DiagnosticsEngine::Level;
    messages_.Report(
        range.getBegin(),
        may_be_missing
            ? messages_.getCustomDiagID(
                  Warning, "'%0' was not found, and is left out; if device code needs it, add its folder with -I")
            : messages_.getCustomDiagID(Fatal, "'%0' was not found; add its folder with -I"))
        << name;
  }

 private:
  clang::DiagnosticsEngine& messages_;
};

/// Stands for `asm`, and puts a call in the place of the statement. Clang would hold PTX's constraints against the
/// whole file.
class inline_ptx final : public clang::PragmaHandler {
 public:
  inline_ptx() : PragmaHandler("ferry_inline_ptx") {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& /*name*/) override {
    preprocessor.DiscardUntilEndOfDirective();
    clang::Token next{};
    for (int depth = 0; next.isNot(clang::tok::eof) && (next.isNot(clang::tok::r_paren) || depth > 0);) {
      preprocessor.Lex(next);
      depth += next.is(clang::tok::l_paren) ? 1 : next.is(clang::tok::r_paren) ? -1 : 0;
    }
    const std::array kinds{clang::tok::identifier, clang::tok::l_paren, next.getKind()};
    auto call = std::make_unique<clang::Token[]>(kinds.size());
    for (const auto [k, kind] : llvm::enumerate(kinds)) {
      call[k].setKind(kind);
      call[k].setLocation(introducer.Loc);
    }
    call[0].setIdentifierInfo(preprocessor.getIdentifierInfo(getName()));
    preprocessor.EnterTokenStream(std::move(call), kinds.size(), /*DisableMacroExpansion=*/true, /*IsReinject=*/false);
  }
};

}  // namespace

std::unique_ptr<unit> open_cuda(std::vector<std::string> arguments, const source_text& main, const source_text& macros,
                                std::vector<source_text> edited) {
  // nvcc takes all of these. They come first, so that the user's options count.
  arguments.insert(arguments.begin(), {"-I", toolkit_folder, "-Wno-c++11-narrowing", "-Wno-register",
                                       "-Wno-reserved-user-defined-literal", "-Wno-writable-strings"});
  // Lanes pass a shuffle a variable that only one of them has set, and nvcc lets a function end without its result.
  // Clang would take such paths for impossible, and drop the conditions that lead to them.
  arguments.insert(arguments.begin(), {"-Xclang", "-no-enable-noundef-analysis", "-fno-strict-return"});
  using namespace embedded;
  const source_text library{"/<ferry builtins>", fmt::format("#pragma clang system_header\n{}{}{}{}{}", cuda_language,
                                                             cuda_vectors, cuda_threads, cuda_warps, cuda_maths)};
  llvm::append_range(edited, toolkit_headers());
  auto source = std::make_unique<unit>(arguments, main, std::vector{library, macros}, edited);
  source->hide_files(is_installed_toolkit_header);
  source->skips_body = is_host_code;
  source->rewrite = define_constant_shifts;
  clang::Preprocessor& preprocessor = source->clang().getPreprocessor();
  preprocessor.addPPCallbacks(std::make_unique<missing_headers>(preprocessor.getDiagnostics()));
  preprocessor.AddPragmaHandler(new inline_ptx);
  return source;
}

}  // namespace ferry::frontend
