#include "compiler/analysis/builtin_effects.hpp"

#include <llvm/IR/Function.h>

#include <array>

namespace ferry::compiler {
namespace {

constexpr memory_use nothing{};
constexpr memory_use reads{.reads = true};
constexpr memory_use writes{.writes = true};
constexpr memory_use updates{.reads = true, .writes = true};

struct family {
  llvm::StringRef name;  ///< a star at its end stands for any text
  memory_use first;
  memory_use others;
};

// The first that matches counts.
constexpr std::array families{
    family{"vload*", reads, reads},
    family{"vstore*", writes, writes},
    family{"async_work_group_*", writes, reads},
    family{"wait_group_events", nothing, reads},
    family{"prefetch", nothing, nothing},
    family{"atomic_load*", reads, nothing},
    family{"atomic_store*", writes, nothing},
    family{"atomic_init", writes, nothing},
    family{"atomic_flag_clear*", writes, nothing},
    family{"atomic_*", updates, updates},
    family{"atom_*", updates, updates},
    family{"fract", writes, writes},
    family{"frexp", writes, writes},
    family{"lgamma_r", writes, writes},
    family{"modf", writes, writes},
    family{"remquo", writes, writes},
    family{"sincos", writes, writes},
    family{"read_image*", reads, nothing},
    family{"write_image*", writes, nothing},
    family{"get_image_*", nothing, nothing},
    family{"get_fence", nothing, nothing},
    family{"__to_global", nothing, nothing},
    family{"__to_local", nothing, nothing},
    family{"__to_private", nothing, nothing},
    family{"printf", reads, reads},
    family{"__read_pipe_*", reads, writes},
    family{"__write_pipe_*", writes, reads},
    family{"__get_pipe_*", nothing, nothing},
    family{"intel_sub_group_block_read*", reads, nothing},
    family{"intel_sub_group_block_write*", writes, nothing},
};

}  // namespace

llvm::StringRef builtin_name(const llvm::CallBase& call) {
  const auto* callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand());
  if (callee == nullptr || !callee->isDeclaration()) return {};
  llvm::StringRef name = callee->getName();
  std::size_t length = name.size();
  if (name.consume_front("_Z") && name.consumeInteger(10, length)) return {};
  return name.take_front(length);
}

std::optional<memory_use> builtin_use(llvm::StringRef name, unsigned argument) {
  if (name.starts_with("__") && name.ends_with("_read_pipe")) return reads;  // to reserve or to commit
  if (name.starts_with("__") && name.ends_with("_write_pipe")) return writes;
  for (auto [pattern, first, others] : families) {
    if (pattern.consume_back("*") ? name.starts_with(pattern) : name == pattern) return argument == 0 ? first : others;
  }
  return std::nullopt;
}

}  // namespace ferry::compiler
