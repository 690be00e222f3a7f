#include "program/compile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>

#include "module/dump.hpp"
#include "module/hash.hpp"
#include "program/compiler_process.hpp"
#include "program/source_file.hpp"
#include "support/disk_cache.hpp"
#include "support/installation.hpp"
#include "support/trace.hpp"

namespace ferry::source {
namespace {

namespace fs = std::filesystem;

bool is_unchanged(const fs::path& file, const std::string& hash) {
  std::error_code unknown;
  if (hash.empty()) return !fs::exists(file, unknown);
  try {
    return fs::is_regular_file(file, unknown) && module::hash_of(read_source(file)) == hash;
  } catch (const argument_error&) {
    return false;
  }
}

}  // namespace

module::compile_reply compile(const module::compile_request& request) {
  if (request.text.size() > module::largest_source) {
    throw build_error(fmt::format("{} is larger than the limit of {} MiB; split it, or pass its data as an argument",
                                  request.path, module::largest_source >> 20));
  }
  const runtime::trace_event event;
  const std::string input = module::encode(request);
  const runtime::disk_cache cache;
  const std::string key = runtime::disk_cache::key(runtime::compiler_stamp(), input);
  // The IR that a dump asks for is not in the cache.
  if (const auto stored = module::dump_folder().empty() ? cache.read(key) : std::nullopt) {
    module::compile_reply reply = module::decode_reply(*stored);
    const auto holds = [&](const auto& file) {
      return is_unchanged(fs::path(request.directory) / file.first, file.second);
    };
    if (std::ranges::all_of(reply.files, holds)) return reply;
  }

  const std::string output = run_compiler(input, request.path);
  module::compile_reply reply = module::decode_reply(output);
  if (reply.result == module::outcome::bad_request) throw argument_error(reply.problem);
  if (reply.result == module::outcome::bad_source) {
    throw build_error(reply.log.empty() ? reply.problem : fmt::format("{}:\n{}", reply.problem, reply.log), reply.log);
  }
  cache.write(key, output);
  event.finish("host", "compile", {request.path}, request.text.size(), "bytes");
  return reply;
}

}  // namespace ferry::source
