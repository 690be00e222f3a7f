// The link step. Clang runs it in place of the linker, which it then runs itself. If the output's notes show loops that
// wait for other files, it compiles those from the chosen objects' bitcode, and links again with one more object.

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/WithColor.h>

#include "link/find_units.hpp"
#include "link/finish_loops.hpp"
#include "link/linker_command.hpp"
#include "link/merge_units.hpp"
#include "link/write_object.hpp"

namespace ferry::link {
namespace {

constexpr int failure = 1;

auto version_of(const std::string& path) {
  llvm::sys::fs::file_status status;
  const bool exists = !llvm::sys::fs::status(path, status);
  return std::tuple(exists, status.getUniqueID(), status.getLastModificationTime());
}

/// Whether any loop must be compiled again. One that only calls indirectly need not be if its unit is the only one,
/// since no other file can add a target.
bool has_work(const std::vector<chosen_unit>& units) {
  return llvm::any_of(units, [&](const chosen_unit& each) {
    return each.need == compiler::unit_need::bodies || (each.need != compiler::unit_need::nothing && units.size() > 1);
  });
}

int run(linker_command command) {
  if (command.is_partial()) return command.run();
  // Its notes could not be read back, and a loop that is refused must still be an error.
  std::optional<temporary_file> discarded;
  if (command.output() == "/dev/null") {
    command.add("-o");
    command.add(discarded.emplace("out").path());
  }
  const std::string output = command.output();
  const std::vector<std::string> wrapped = command.values_of("wrap");
  command.add("--wrap=" + compiler::link_step_symbol.str());

  // With an option such as --version, the linker writes nothing.
  const auto before = version_of(output);
  if (const int status = command.run(); status != 0 || version_of(output) == before) return status;
  std::vector<chosen_unit> units;
  {
    llvm::FileRemover unfinished(output);
    units = read_chosen_units(output);
    if (!has_work(units)) {
      unfinished.releaseFile();
      return 0;
    }
  }

  read_bitcode(command, units);
  llvm::LLVMContext context;
  merged_program program = merge_units(context, units, wrapped);
  if (!finish_loops(program)) return failure;
  const temporary_file object("o");
  write_object(*program.code, object.path());
  command.add_object(object.path());
  return command.run(true);
}

}  // namespace
}  // namespace ferry::link

int main(int count, const char** arguments) {
  try {
    return ferry::link::run(ferry::link::linker_command({arguments, static_cast<std::size_t>(count)}));
  } catch (const std::logic_error& fault) {
    llvm::WithColor::error(llvm::errs(), "ferry") << "internal error, please report it: " << fault.what() << '\n';
  } catch (const std::exception& problem) {
    llvm::WithColor::error(llvm::errs(), "ferry") << problem.what() << '\n';
  }
  return ferry::link::failure;
}
