#include "plugin/loop_request.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>

#include <array>
#include <bit>
#include <set>

#include "compiler/ir/refusal.hpp"
#include "compiler/lower/check_support.hpp"
#include "module/dump.hpp"

namespace ferry::compiler {
namespace {

// The arguments of ferry_embed_loop.
constexpr unsigned description_argument = 0;
constexpr unsigned traits_argument = 1;
constexpr unsigned on_host_argument = 2;
constexpr unsigned first_hook_argument = 3;

/// The plugin was built with the same struct as the loop's constant was, so it only has to copy the bytes.
module::loop_traits read_traits(llvm::GlobalVariable& constant) {
  llvm::Type* byte = llvm::Type::getInt8Ty(constant.getContext());
  std::array<std::uint8_t, sizeof(module::loop_traits)> bytes{};
  for (std::size_t k = 0; k < bytes.size(); ++k) {
    // Padding folds to no number.
    const auto* number = llvm::dyn_cast_or_null<llvm::ConstantInt>(
        llvm::ConstantFoldLoadFromConst(constant.getInitializer(), byte, llvm::APInt(64, k), constant.getDataLayout()));
    if (number != nullptr) bytes[k] = static_cast<std::uint8_t>(number->getZExtValue());
  }
  return std::bit_cast<module::loop_traits>(bytes);
}

/// Gathers a loop's refusals. After each, the loop is compiled again without the expression that was refused.
class refusal_list {
 public:
  explicit refusal_list(const loop_request& request) : description_(request.description), body_(*request.hooks[0]) {}

  const loop_description& description() const { return description_; }
  bool empty() const { return faults_.empty(); }

  /// Returns whether another try may find more.
  bool add(const refusal& refused) {
    constexpr std::size_t most_tries = 40;
    const llvm::DILocation* frame = users_frame(description_, refused.location());
    const module::site site = site_of(description_, frame);
    // Other refusals are about a variable or a whole statement, and would come again at each of its uses.
    const bool is_of_its_line = dynamic_cast<const unsupported_use*>(&refused) != nullptr;
    if (listed_.emplace(refused.what(), is_of_its_line ? site.file : "", is_of_its_line ? site.line : 0).second)
      add_fault(frame, refused.what() + (description_.is_offered ? "" : call_chain(description_, frame)));
    return !description_.is_offered && frame != nullptr &&
           description_.set_aside.insert(expression_at(*frame)).second && description_.set_aside.size() < most_tries;
  }

  void add_fault(const llvm::DILocation* frame, std::string message) {
    faults_.push_back({frame != nullptr ? frame : place_of_body(description_, body_), std::move(message)});
  }

  std::vector<loop_fault> sorted() && {
    std::ranges::sort(faults_, {}, [](const loop_fault& each) {
      return std::pair(each.place != nullptr ? expression_at(*each.place) : expression_place(), each.message);
    });
    return std::move(faults_);
  }

 private:
  loop_description description_;
  llvm::Function& body_;
  std::set<std::tuple<std::string, std::string, int>> listed_;
  std::vector<loop_fault> faults_;
};

}  // namespace

loop_request::loop_request(llvm::ArrayRef<llvm::Constant*> arguments, const loop_description& surroundings)
    : on_host(llvm::dyn_cast<llvm::Function>(arguments[on_host_argument])) {
  llvm::StringRef text;
  llvm::getConstantStringInfo(arguments[description_argument], text);
  description = parse_description(text);
  append(description, surroundings);
  complete_records(description);
  description.traits = read_traits(*llvm::cast<llvm::GlobalVariable>(arguments[traits_argument]));
  description.runs_natively = true;
  for (llvm::Constant* hook : arguments.drop_front(first_hook_argument))
    hooks.push_back(llvm::cast<llvm::Function>(hook));
}

loop_outcome compile_request(loop_compiler& compiler, const loop_request& request, build_stage stage) {
  refusal_list refusals(request);
  for (bool goes_on = true; std::exchange(goes_on, false);) {
    try {
      compiled_loop loop = compiler.compile(refusals.description(), request.hooks);
      const bool needs_targets = loop.calls_indirectly && stage == build_stage::compiling;
      if (refusals.empty()) return {.loop = std::move(loop), .needs_other_files = needs_targets};
    } catch (const refusal& refused) {
      const auto* unseen = dynamic_cast<const unseen_callee*>(&refused);
      if (stage == build_stage::compiling && (unseen != nullptr || compiler.has_called_indirectly()))
        return {.needs_other_files = true, .unseen_callee = unseen != nullptr ? unseen->symbol : ""};
      goes_on = refusals.add(refused);
    } catch (const module::dump_error& unwritable) {
      refusals.add_fault(nullptr, unwritable.what());
    } catch (const std::exception& fault) {
      // What is left of a refused body is no program of the user's, so its faults say nothing.
      if (refusals.empty())
        refusals.add_fault(nullptr, std::string("internal error, please report it: ") + fault.what());
    }
  }
  return {.faults = std::move(refusals).sorted()};
}

}  // namespace ferry::compiler
