#pragma once

// The real linker, and the words that Clang meant for it.

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/FileUtilities.h>

#include <string>
#include <vector>

namespace ferry::link {

/// An empty file that is removed when this is destroyed, or when a signal ends the process.
class temporary_file {
 public:
  explicit temporary_file(llvm::StringRef suffix);
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  llvm::FileRemover remover_;
};

class linker_command {
 public:
  /// The first word is this program's name, which says which linker it stands for.
  explicit linker_command(llvm::ArrayRef<const char*> words);

  std::string output() const;
  /// Whether the output is an object again, which a later link finishes.
  bool is_partial() const;
  /// The values of an option such as `--wrap`, in each of its spellings. `letter` is its short name, if it has one.
  std::vector<std::string> values_of(llvm::StringRef name, llvm::StringRef letter = {}) const;
  /// The contents of each response file stand in its place.
  const std::vector<std::string>& arguments() const { return arguments_; }

  void add(std::string argument) { arguments_.push_back(std::move(argument)); }
  /// Puts it after the user's files, so that it changes none of the linker's choices.
  void add_object(std::string path);

  /// Returns the linker's status. If `is_quiet`, it shows the linker's messages only when that fails.
  int run(bool is_quiet = false) const;

 private:
  std::string linker_;
  std::vector<std::string> arguments_;
};

}  // namespace ferry::link
