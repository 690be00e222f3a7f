#pragma once

// What an object carries for the link step, which finishes the loops that call into other files. A *unit* is one
// source file's unoptimised bitcode. docs/module-format.md describes the sections.

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include <cstdint>
#include <string>
#include <vector>

namespace ferry::compiler {

/// Holds a unit_header and then the compressed bitcode. Linkers leave it out of programs.
inline constexpr llvm::StringLiteral unit_section = ".ferry.unit";
/// Holds a unit_note. Linkers keep it, so a program lists the units that were chosen for it, in their order.
inline constexpr llvm::StringLiteral note_section = ".note.ferry";

inline constexpr std::uint64_t unit_magic = 0x01'74'69'6e'75'79'72'46;  ///< its last byte is the format

struct unit_header {
  std::uint64_t magic = unit_magic;
  std::uint64_t id = 0;
  std::uint64_t stored_bytes = 0;
  std::uint64_t bitcode_bytes = 0;
};

/// What a unit asks of the link step. This is the type of its note.
enum class unit_need : std::uint32_t { nothing = 1, more_targets, bodies };

struct unit_note {
  std::uint32_t owner_bytes = 6;
  std::uint32_t id_bytes = sizeof(std::uint64_t);
  unit_need need = unit_need::nothing;
  char owner[8] = "Ferry";
  std::uint32_t id[2] = {};
};

// Globals in a unit's bitcode.
inline constexpr llvm::StringLiteral file_description = "ferry.file";  ///< a loop_description with no loop
inline constexpr llvm::StringLiteral pinned_list = "ferry.pinned";     ///< what the object keeps an address for
inline constexpr llvm::StringLiteral target_list = "ferry.targets";    ///< what an indirect call may lead to
/// For each loop to finish, a list of its embedded_module and then the arguments of its ferry_embed_loop.
inline constexpr llvm::StringLiteral request_list = "ferry.requests";

/// A loop that has no module yet refers to this symbol, which nothing defines. The link step passes it to `--wrap`,
/// and any other link prints it as an undefined reference.
inline constexpr llvm::StringLiteral link_step_symbol =
    "ferry: a loop calls into other files; link with ferry c++ or ferry_target() or pkg-config link_flags";

/// The hidden symbol by which the link step's object names a unit's static.
std::string exported_name(const llvm::GlobalValue& local, std::uint64_t unit_id);

/// Calls `visit` for the globals that a definition names.
void for_each_reference(llvm::GlobalValue& global, llvm::function_ref<void(llvm::GlobalValue&)> visit);

/// A constant array of these addresses.
llvm::Constant* as_array(llvm::Module& host, const auto& addresses) {
  const std::vector<llvm::Constant*> constants(addresses.begin(), addresses.end());
  return llvm::ConstantArray::get(
      llvm::ArrayType::get(llvm::PointerType::getUnqual(host.getContext()), constants.size()), constants);
}

/// The items of one of the lists above.
std::vector<llvm::Constant*> items_of(const llvm::Constant& list);

}  // namespace ferry::compiler
