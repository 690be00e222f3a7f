#include "link/linker_command.hpp"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Signals.h>

#include <cstdlib>
#include <filesystem>
#include <optional>

#include "link/checked.hpp"
#include "module/toolchain.hpp"

namespace ferry::link {
namespace {

llvm::StringRef setting(const char* name) { return std::getenv(name); }

/// Looks where Clang would have, and passes over the link steps of this and other installations.
std::string find_linker(llvm::StringRef own_name) {
  const llvm::StringRef name = !setting("FERRY_LD").empty() ? setting("FERRY_LD") : llvm::sys::path::filename(own_name);
  if (name.contains('/')) return name.str();
  std::error_code ignored;
  const std::filesystem::path installation = std::filesystem::canonical("/proc/self/exe").parent_path() / "../../..";
  const std::string beside_clang = std::filesystem::canonical(module::clang_of(installation)[0], ignored).parent_path();
  llvm::SmallVector<llvm::StringRef> folders;
  for (const llvm::StringRef list : {setting("COMPILER_PATH"), llvm::StringRef(beside_clang), setting("PATH")})
    list.split(folders, ':', -1, false);
  for (const llvm::StringRef folder : folders) {
    const std::string path = (folder + "/" + name).str();
    const std::string real = std::filesystem::canonical(path, ignored);
    if (llvm::sys::fs::can_execute(path) && !real.ends_with("/ferry/link/ld")) return path;
  }
  throw std::runtime_error("cannot find the linker " + name.str() + "; install it, or give its path in FERRY_LD");
}

void write_response_file(const std::string& path, llvm::ArrayRef<std::string> arguments) {
  checked(llvm::writeToOutput(path,
                              [&](llvm::raw_ostream& out) {
                                for (const std::string& each : arguments) {
                                  llvm::sys::printArg(out, each, true);
                                  out << '\n';
                                }
                                return llvm::Error::success();
                              }),
          "cannot write the linker's arguments");
}

}  // namespace

temporary_file::temporary_file(llvm::StringRef suffix) {
  llvm::SmallString<128> made;
  checked(llvm::errorCodeToError(llvm::sys::fs::createTemporaryFile("ferry", suffix, made)),
          "cannot make a temporary file; check TMPDIR");
  path_ = made.str();
  remover_.setFile(path_);
  llvm::sys::RemoveFileOnSignal(path_);
}

linker_command::linker_command(llvm::ArrayRef<const char*> words) : linker_(find_linker(words.front())) {
  llvm::BumpPtrAllocator strings;
  llvm::SmallVector<const char*> expanded(words.drop_front());
  checked(llvm::cl::ExpansionContext(strings, llvm::cl::TokenizeGNUCommandLine).expandResponseFiles(expanded),
          "cannot read a response file");
  arguments_.assign(expanded.begin(), expanded.end());
}

std::string linker_command::output() const {
  std::string found = "a.out";
  // Clang parts `-o` from its value. Other words that start so are options of their own.
  for (const auto [word, next] : llvm::zip(arguments_, llvm::drop_begin(arguments_, !arguments_.empty()))) {
    if (word == "-o" || word == "--output") found = next;
    if (llvm::StringRef joined = next; joined.consume_front("--output=")) found = joined;
  }
  return found;
}

bool linker_command::is_partial() const {
  return llvm::any_of(arguments_, [](llvm::StringRef word) {
    return llvm::is_contained<llvm::StringRef>({"-r", "-i", "-Ur", "-relocatable", "--relocatable"}, word);
  });
}

std::vector<std::string> linker_command::values_of(llvm::StringRef name, llvm::StringRef letter) const {
  std::vector<std::string> values;
  for (std::size_t k = 0; k < arguments_.size(); ++k) {
    llvm::StringRef word = arguments_[k];
    if (!word.consume_front("-")) continue;
    const bool is_long = word.consume_front("-");
    if (word == name || (!is_long && !letter.empty() && word == letter)) {
      if (++k < arguments_.size()) values.push_back(arguments_[k]);
    } else if (word.consume_front(name.str() + "=") || (!is_long && !letter.empty() && word.consume_front(letter))) {
      values.push_back(word.str());
    }
  }
  return values;
}

void linker_command::add_object(std::string path) {
  // The C runtime's last objects close some sections.
  const auto closing = llvm::find_if(arguments_, [](llvm::StringRef word) {
    const llvm::StringRef name = llvm::sys::path::filename(word);
    return name.ends_with(".o") && name.contains("crtend");
  });
  arguments_.insert(closing, std::move(path));
}

int linker_command::run(bool is_quiet) const {
  std::vector<llvm::StringRef> words{linker_};
  llvm::append_range(words, arguments_);
  std::optional<temporary_file> response;
  std::string response_word;
  if (!llvm::sys::commandLineFitsWithinSystemLimits(linker_, words)) {
    response_word = "@" + response.emplace("rsp").path();
    write_response_file(response_word.substr(1), arguments_);
    words = {linker_, response_word};
  }
  std::optional<temporary_file> log;
  std::vector<std::optional<llvm::StringRef>> streams;
  if (is_quiet) streams.assign(3, log.emplace("log").path());

  std::string problem;
  const int status = llvm::sys::ExecuteAndWait(linker_, words, std::nullopt, streams, 0, 0, &problem);
  if (status != 0 && log) {
    if (const auto messages = llvm::MemoryBuffer::getFile(log->path())) llvm::errs() << (*messages)->getBuffer();
  }
  if (status < 0) throw std::runtime_error("the linker " + linker_ + " failed: " + problem);
  return status;
}

}  // namespace ferry::link
