// `#pragma ferry hide_macros` and `#pragma ferry restore_macros`. An unchanged program may define B or Out as a macro,
// since the standard library keeps to reserved names. Ferry's headers use plain ones, so <execution> includes them
// between these two.

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>

#include <utility>
#include <vector>

namespace ferry::compiler {
namespace {

class macro_hider : public clang::PragmaHandler {
 public:
  macro_hider() : PragmaHandler("ferry") {}

  void HandlePragma(clang::Preprocessor& macros, clang::PragmaIntroducer pragma, clang::Token& /*name*/) override {
    clang::Token word;
    macros.LexUnexpandedToken(word);
    if (!word.is(clang::tok::identifier)) return;
    if (word.getIdentifierInfo()->isStr("hide_macros")) hide(macros, pragma.Loc);
    if (word.getIdentifierInfo()->isStr("restore_macros")) {
      for (const auto& [name, macro] : std::exchange(hidden_, {}))
        macros.appendDefMacroDirective(name, macro, pragma.Loc);
    }
  }

 private:
  /// Those that are meant for the standard library or for Ferry stay.
  static bool is_setting(llvm::StringRef name) {
    return name.starts_with("_") || name.starts_with("FERRY_") || name == "NDEBUG";
  }

  void hide(clang::Preprocessor& macros, clang::SourceLocation here) {
    std::vector<const clang::IdentifierInfo*> names;
    for (const auto& each : macros.macros()) names.push_back(each.first);
    const clang::SourceManager& files = macros.getSourceManager();
    for (const clang::IdentifierInfo* each : names) {
      clang::MacroInfo* macro = is_setting(each->getName()) ? nullptr : macros.getMacroInfo(each);
      if (macro == nullptr || files.isInSystemHeader(macro->getDefinitionLoc())) continue;
      clang::IdentifierInfo* name = macros.getIdentifierInfo(each->getName());
      hidden_.emplace_back(name, macro);
      macros.appendMacroDirective(name, new (macros.getPreprocessorAllocator()) clang::UndefMacroDirective(here));
    }
  }

  std::vector<std::pair<clang::IdentifierInfo*, clang::MacroInfo*>> hidden_;
};

const clang::PragmaHandlerRegistry::Add<macro_hider> pragma_registration("ferry", "hides a program's macros");

}  // namespace
}  // namespace ferry::compiler
