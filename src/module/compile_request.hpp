#pragma once

// What ferry-compile reads and writes. Both sides are of one release, so this is no stored format.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "module/signature.hpp"

namespace ferry::module {

/// This many bytes are the limit for a source file, and for each file that it includes.
inline constexpr std::size_t largest_source = std::size_t{16} << 20;

inline constexpr std::size_t most_compiler_memory = std::size_t{4} << 30;

enum class source_language : std::uint8_t { opencl_c, opencl_cpp, cpp, cuda_cpp, llvm_ir, generated_loop };

enum class compile_task : std::uint8_t {
  check,    ///< gives the names alone
  analyze,  ///< and the signatures
  prepare,  ///< and the modules, to launch them
  translate_to_opencl,
  translate_to_cuda,
};

/// A generated loop calls this, with the number of a check, when that check fails.
inline constexpr std::string_view failed_check_function = "ferry_fail_check";

/// An array in the root of a generated loop: its address, length and storage start at this word.
struct root_array {
  std::string name;
  std::int64_t word = 0;
  std::int64_t element_size = 1;
};

struct loop_root {
  std::int64_t words = 0;
  std::vector<root_array> arrays;
  std::int64_t value_size = 0;  ///< of a reduction; zero for a for-each
  int value_alignment = 1;
};

struct compile_request {
  compile_task task = compile_task::check;
  source_language language = source_language::opencl_c;
  std::string path;       ///< for messages, and to find the files beside it
  std::string directory;  ///< where relative paths start
  std::string text;
  std::string option_text;  ///< split as a shell would
  std::vector<std::string> options;
  std::vector<std::string> kernels;             ///< with no helpers either: all that the file has
  std::vector<std::string> helpers;             ///< to translate as functions
  std::map<std::string, address_space> spaces;  ///< of pointers in plain C++, by parameter name
  std::vector<std::string> device_macros;       ///< what an OpenCL device defines, as NAME=VALUE; empty for any device
  bool is_guarded = false;   ///< to prepare OpenCL C as a module with text, which the runtime can add guards to
  bool is_portable = false;  ///< to prepare OpenCL C for a device that has none of OpenCL's builtins
  bool has_warps = false;    ///< the device runs CUDA's warp functions itself, and its barriers skip items that ended
  bool is_for_host = false;  ///< where a division by zero would end the process
  loop_root root;
};

enum class outcome : std::uint8_t { done, bad_source, bad_request };

struct compile_reply {
  outcome result = outcome::done;
  std::string problem;
  std::string log;
  std::vector<std::string> names;  ///< of the kernels that the file has; a template's has no arguments
  std::vector<signature> signatures;
  std::vector<std::string> modules;          ///< one for each signature; unguarded OpenCL C's has no text
  std::string text;                          ///< the translation, or OpenCL C as one file
  std::string build_options;                 ///< for OpenCL C
  std::map<std::string, std::string> files;  ///< the hash of each that was included; empty where one was looked for
};

std::string encode(const compile_request& request);
std::string encode(const compile_reply& reply);
/// These throw a std::exception if the bytes are no such thing.
compile_request decode_request(std::string_view bytes);
compile_reply decode_reply(std::string_view bytes);

}  // namespace ferry::module
