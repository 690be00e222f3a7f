#include "program/source_file.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <ferry/error.hpp>
#include <memory>

namespace ferry::source {
namespace {

module::source_language language_of(const std::filesystem::path& file) {
  if (const auto language = language_by_extension(file)) return *language;
  throw argument_error(fmt::format(
      "the name of {} does not tell its language; end it in .cl, .clcpp, .cu, .cpp or .ll, or give the language",
      file.string()));
}

}  // namespace

std::optional<module::source_language> language_by_extension(const std::filesystem::path& file) {
  using enum module::source_language;
  static const std::map<std::string, module::source_language> known{
      {".cl", opencl_c}, {".ocl", opencl_c}, {".clcpp", opencl_cpp}, {".cu", cuda_cpp}, {".cuh", cuda_cpp},
      {".cpp", cpp},     {".cc", cpp},       {".cxx", cpp},          {".hpp", cpp},     {".ll", llvm_ir}};
  std::string extension = file.extension();
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  const auto found = known.find(extension);
  return found != known.end() ? std::optional(found->second) : std::nullopt;
}

std::string read_source(const std::filesystem::path& file) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(file.c_str(), "rbe"), std::fclose);
  std::string text;
  std::array<char, 1 << 16> piece;
  while (stream != nullptr && text.size() <= module::largest_source && std::feof(stream.get()) == 0 &&
         std::ferror(stream.get()) == 0) {
    text.append(piece.data(), std::fread(piece.data(), 1, piece.size(), stream.get()));
  }
  if (stream != nullptr && std::ferror(stream.get()) == 0) return text;
  throw argument_error(fmt::format("cannot read {}: {}", file.string(), std::generic_category().message(errno)));
}

module::compile_request request_for(const std::filesystem::path& file,
                                    std::optional<module::source_language> language) {
  std::string text = read_source(file);
  return {.language = language ? *language : language_of(file),
          .path = file,
          .directory = current_directory(),
          .text = std::move(text)};
}

std::string current_directory() {
  std::error_code removed;
  return std::filesystem::current_path(removed);
}

}  // namespace ferry::source
