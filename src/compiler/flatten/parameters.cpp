#include "compiler/flatten/parameters.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <optional>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/llvm_versions.hpp"

namespace ferry::compiler {
namespace {

using way = passing::way;

/// Larger objects would not fit in registers, and be slow to copy.
constexpr std::int64_t most_copied_bytes = 256;

/// The constants that a number is chosen from; nothing if it may be any other.
std::vector<std::int64_t> choices_for(const llvm::Value& number) {
  const auto* made = llvm::dyn_cast<llvm::Instruction>(&number);
  if (!llvm::isa_and_nonnull<llvm::PHINode, llvm::SelectInst>(made)) return {};
  std::vector<std::int64_t> found;
  for (const llvm::Value* each : llvm::drop_begin(made->operands(), llvm::isa<llvm::SelectInst>(made) ? 1 : 0)) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(each);
    if (constant == nullptr) return {};
    found.push_back(constant->getSExtValue());
  }
  return found;
}

/// Each offset that the step may add; nothing if they are not a few constants.
std::vector<std::int64_t> offsets_of(const llvm::GetElementPtrInst& step) {
  scaled_indices indices;
  llvm::APInt fixed(64, 0);
  if (!step.collectOffset(step.getDataLayout(), 64, indices, fixed) || indices.size() > 1) return {};
  if (indices.empty()) return {fixed.getSExtValue()};
  std::vector<std::int64_t> found = choices_for(*indices.front().first);
  for (std::int64_t& each : found) each = fixed.getSExtValue() + each * indices.front().second.getSExtValue();
  return found;
}

class parameter_planner {
 public:
  parameter_planner(const std::vector<recursion_head>& heads, llvm::CallBase& outer) : heads_(heads), outer_(outer) {
    calls_.push_back(&outer);
    for (const recursion_head& head : heads) {
      plan_.emplace_back(head.body->arg_size());
      for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(*head.body)) {
        if (head_called_by(heads, *call) >= 0) calls_.push_back(call);
      }
    }
  }

  std::vector<std::vector<passing>> run() {
    find_unchanged();
    for (const recursion_head& head : heads_) {
      for (llvm::Argument& parameter : head.body->args()) {
        if (parameter.getType()->isPointerTy() && (!is_unchanged(parameter) || parameter.hasByValAttr()))
          *plan_of(parameter) = {.by = way::contents};
      }
    }
    // Each round may rule out a parameter, or find that it reaches further.
    while (review_contents()) continue;
    return plan_;
  }

 private:
  /// Null for anything but a parameter of a head.
  passing* plan_of(const llvm::Value& value) {
    const auto* parameter = llvm::dyn_cast<llvm::Argument>(&value);
    if (parameter == nullptr) return nullptr;
    const auto head = std::ranges::find(heads_, parameter->getParent(), &recursion_head::body);
    return head != heads_.end() ? &plan_[head - heads_.begin()][parameter->getArgNo()] : nullptr;
  }
  llvm::Argument& parameter_for(const llvm::Use& argument) const {
    return *heads_[head_called_by(heads_, *argument.getUser())].body->getArg(argument.getOperandNo());
  }
  bool is_unchanged(const llvm::Value& value) {
    const passing* planned = plan_of(value);
    return planned != nullptr && planned->by == way::unchanged;
  }

  void find_unchanged() {
    llvm::DenseSet<const llvm::Argument*> changed;
    for (bool is_news = true; std::exchange(is_news, false);) {
      for (llvm::CallBase* call : calls_) {
        for (const llvm::Use& argument : call->args()) {
          const llvm::Argument& parameter = parameter_for(argument);
          const auto* given = llvm::dyn_cast<llvm::Argument>(argument);
          if (changed.contains(&parameter)) continue;
          const bool is_new_value = call != &outer_ && (given == nullptr || changed.contains(given));
          if (!is_new_value && call != &outer_ && !is_unchanged(*given)) continue;  // nothing is known of it yet
          const unsigned outer = call == &outer_ || is_new_value ? argument.getOperandNo() : plan_of(*given)->outer;
          passing& planned = *plan_of(parameter);
          if (is_new_value || parameter.hasByValAttr() || (planned.by == way::unchanged && planned.outer != outer)) {
            planned = {};
            is_news = changed.insert(&parameter).second;
          } else if (planned.by != way::unchanged) {
            planned = {.by = way::unchanged, .outer = outer};
            is_news = true;
          }
        }
      }
    }
  }

  struct usage {
    std::int64_t bytes = 0;
    bool writes = false;
    bool is_passed_on = false;
    int choices = 0;  ///< that it has been followed through; a loop would give any number
  };

  /// False unless the pointer is only used for accesses at a few fixed offsets, and for parameters whose contents go.
  bool add_usage(llvm::Value& pointer, std::int64_t offset, usage& found) {
    const auto touch = [&](std::int64_t bytes, bool writes) {
      found.bytes = std::max(found.bytes, offset + bytes);
      found.writes |= writes;
      return offset >= 0;
    };
    return llvm::all_of(pointer.uses(), [&](llvm::Use& use) {
      auto& user = *llvm::cast<llvm::Instruction>(use.getUser());
      if (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&user)) {
        const std::vector<std::int64_t> further = offsets_of(*step);
        return !further.empty() &&
               llvm::all_of(further, [&](std::int64_t more) { return add_usage(*step, offset + more, found); });
      }
      constexpr int most_choices = 64;
      if (llvm::isa<llvm::PHINode, llvm::SelectInst>(user))
        return ++found.choices < most_choices && add_usage(user, offset, found);
      if (const auto access = as_access(user))
        return use.getOperandNo() == access->pointer_operand && touch(access->size(), access->writes());
      if (const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&user)) {
        const auto* length = llvm::dyn_cast<llvm::ConstantInt>(block->getLength());
        return length != nullptr && touch(length->getSExtValue(), use.getOperandNo() == 0);
      }
      if (head_called_by(heads_, user) < 0) return false;
      const passing& next = *plan_of(parameter_for(use));
      found.is_passed_on = true;
      return next.by == way::contents && touch(next.bytes, next.comes_back);
    });
  }

  bool has_one_name(const llvm::Use& argument, std::int64_t bytes) {
    auto& call = *llvm::cast<llvm::CallBase>(argument.getUser());
    llvm::APInt offset(64, 0);
    llvm::Value* object = argument.get()->stripAndAccumulateConstantOffsets(call.getDataLayout(), offset, true);
    const auto is_twin = [&](const llvm::Use& other) {
      return &other != &argument && llvm::getUnderlyingObject(other.get()) == object &&
             !parameter_for(other).hasByValAttr();
    };
    if (llvm::any_of(call.args(), is_twin)) return false;
    if (const passing* own = plan_of(*object)) {
      const auto& parameter = *llvm::cast<llvm::Argument>(object);
      usage found;
      return own->by == way::contents && (!parameter.hasByValAttr() || add_usage(*object, 0, found));
    }
    const auto* local = llvm::dyn_cast<llvm::AllocaInst>(object);
    const auto size = local != nullptr ? local->getAllocationSize(call.getDataLayout()) : std::nullopt;
    usage found;
    return size && std::cmp_less_equal(offset.getSExtValue() + bytes, size->getFixedValue()) &&
           add_usage(*object, 0, found);
  }

  bool review_contents() {
    bool is_news = false;
    for (llvm::CallBase* call : calls_) {
      for (const llvm::Use& argument : call->args()) {
        llvm::Argument& parameter = parameter_for(argument);
        passing& planned = *plan_of(parameter);
        if (planned.by != way::contents) continue;
        passing now{.by = way::contents};
        usage found;
        if (parameter.hasByValAttr()) {
          now.bytes = static_cast<std::int64_t>(call->getDataLayout().getTypeAllocSize(parameter.getParamByValType()));
        } else if (add_usage(parameter, 0, found) && found.bytes <= most_copied_bytes &&
                   has_one_name(argument, found.bytes)) {
          // What comes back need not be saved in a frame.
          now = {.by = way::contents, .bytes = found.bytes, .comes_back = found.writes || found.is_passed_on};
        } else {
          now = {};
        }
        is_news |=
            std::tie(now.by, now.bytes, now.comes_back) != std::tie(planned.by, planned.bytes, planned.comes_back);
        planned = now;
      }
    }
    return is_news;
  }

  const std::vector<recursion_head>& heads_;
  llvm::CallBase& outer_;
  std::vector<llvm::CallBase*> calls_;
  std::vector<std::vector<passing>> plan_;
};

}  // namespace

int head_called_by(const std::vector<recursion_head>& heads, const llvm::Value& at) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&at);
  if (call == nullptr) return -1;
  const auto head = std::ranges::find(heads, call->getCalledOperand(), &recursion_head::called);
  return head != heads.end() ? static_cast<int>(head - heads.begin()) : -1;
}

std::vector<std::vector<passing>> plan_parameters(const std::vector<recursion_head>& heads, llvm::CallBase& outer) {
  return parameter_planner(heads, outer).run();
}

}  // namespace ferry::compiler
