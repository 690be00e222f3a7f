#include "frontend/clang/options.hpp"

#include <clang/Basic/CharInfo.h>
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include "frontend/clang/rejection.hpp"

namespace ferry::frontend {
namespace {

using llvm::StringRef;
using module::source_language;

bool is_one_of(StringRef word, std::initializer_list<StringRef> words) { return llvm::is_contained(words, word); }

bool is_plain_word(StringRef word) {
  return llvm::all_of(
      word, [](char letter) { return clang::isAsciiIdentifierContinue(letter) || StringRef("-=.+").contains(letter); });
}

bool is_opencl_flag(StringRef word) {
  return word.consume_front("-cl-") &&
         is_one_of(word,
                   {"denorms-are-zero", "fast-relaxed-math", "finite-math-only", "fp32-correctly-rounded-divide-sqrt",
                    "kernel-arg-info", "mad-enable", "no-signed-zeros", "single-precision-constant", "strict-aliasing",
                    "uniform-work-group-size", "unsafe-math-optimizations"});
}

bool is_standard(source_language language, StringRef word) {
  if (language == source_language::cuda_cpp) return is_one_of(word, {"-std=c++17", "-std=c++20"});
  if (language == source_language::cpp)
    return is_one_of(word, {"-std=c++20", "-std=c++23", "-std=gnu++20", "-std=gnu++23"});
  if (!word.consume_front("-cl-std=")) return false;
  return language == source_language::opencl_c ? is_one_of(word, {"CL1.1", "CL1.2", "CL2.0", "CL3.0"})
                                               : is_one_of(word.lower(), {"clc++", "clc++1.0", "clc++2021"});
}

std::string directive(char flag, StringRef text) {
  const auto [head, value] = text.split('=');
  if (!clang::isValidAsciiIdentifier(flag == 'D' ? head.split('(').first : text) ||
      text.find_first_of("\r\n") != StringRef::npos || text.rtrim().ends_with("\\")) {
    reject_request(
        fmt::format("the option '-{}{}' is no macro; write -DNAME or -DNAME=VALUE, on one line", flag, text.str()));
  }
  if (flag == 'U') return fmt::format("#undef {}\n", text.str());
  return fmt::format("#undef {}\n#define {} {}\n", head.split('(').first.str(), head.str(),
                     text.contains('=') ? value.str() : "1");
}

std::vector<std::string> all_words(const module::compile_request& request) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> split;
  llvm::cl::TokenizeGNUCommandLine(request.option_text, saver, split);
  std::vector<std::string> words(split.begin(), split.end());
  llvm::append_range(words, request.options);
  return words;
}

void add_flag(source_language language, StringRef word, user_options& options) {
  const bool is_opencl = language == source_language::opencl_c || language == source_language::opencl_cpp;
  const bool is_for_driver = word == "-cl-opt-disable" || word.starts_with("-cl-nv-") || word.starts_with("-cl-intel-");
  if (is_standard(language, word)) {
    options.standard = word;
  } else if (word == "-w" || (is_opencl && is_opencl_flag(word))) {
    options.for_clang.push_back(word.str());
    options.for_driver.push_back(word.str());
  } else if ((word.starts_with("-W") && is_plain_word(word)) ||
             (language != source_language::opencl_c && is_one_of(word, {"-ffp-contract=off", "-ffp-contract=on"}))) {
    options.for_clang.push_back(word.str());
  } else if (is_opencl && is_for_driver && is_plain_word(word)) {
    options.for_driver.push_back(word.str());  // only tuning, so C++ for OpenCL does without it
  } else {
    reject_request(fmt::format("the option '{}' is not known for this language; use -D, -U, -I, -w, -W..., or {}",
                               word.str(),
                               is_opencl                          ? "OpenCL's -cl-... options"
                               : language == source_language::cpp ? "-std=c++23 and -ffp-contract=off"
                                                                  : "-std=c++20 and -ffp-contract=off"));
  }
}

}  // namespace

user_options read_options(const module::compile_request& request) {
  user_options options;
  const std::vector<std::string> words = all_words(request);
  for (auto next = words.begin(); next != words.end();) {
    const StringRef word = *next++;
    if (!is_one_of(word.take_front(2), {"-D", "-U", "-I"})) {
      add_flag(request.language, word, options);
      continue;
    }
    if (word.size() == 2 && next == words.end()) reject_request(fmt::format("the option {} needs a value", word.str()));
    const StringRef value = word.size() == 2 ? StringRef(*next++) : word.drop_front(2);
    if (word[1] == 'I') {
      options.for_clang.insert(options.for_clang.end(), {"-I", value.str()});
    } else {
      options.macros += directive(word[1], value);
    }
  }
  return options;
}

}  // namespace ferry::frontend
