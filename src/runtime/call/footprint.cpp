#include "runtime/call/footprint.hpp"

#include <fmt/format.h>

#include <ferry/error.hpp>

#include "runtime/call/footprint_solver.hpp"
#include "support/trace.hpp"

namespace ferry::runtime {
namespace {

struct footprint_search {
  const module::module& code;
  const detail::loop_call& call;
  std::string_view subject;
  bool is_tight;
  footprint_solver found;

  byte_range of(const module::source& source, const module::access& access, const std::optional<byte_range>& limits) {
    if (!is_tight) {
      const byte_range rough = found.rough_footprint_of(access);
      if (rough.empty() || !limits || contains(*limits, rough)) return rough;
    }
    const auto [bytes, touches_first, touches_last] = found.footprint_of(access);
    const bool is_before = limits && touches_first && bytes.begin < limits->begin;
    if (!is_before && !(limits && touches_last && bytes.end > limits->end)) return bytes;
    const module::site& site = code.sites[access.site];
    const std::int64_t offset = (is_before ? bytes.begin : bytes.end - 1) - limits->begin;
    throw index_error(fmt::format("{}{} would {} {}, at {}:{}; make it longer, or use a smaller range",
                                  prefix(label_of(call.where)), subject, access.writes ? "write" : "read",
                                  describe_overrun(source, access, access.name, offset, limits->size()), site.file,
                                  site.line));
  }

  buffer_footprint of(const module::buffer& buffer, const binding::location& place) {
    const module::source& source = code.sources[buffer.source];
    const bool is_written = buffer.use != module::role::read;
    if (source.kind == module::source_kind::row_elements) return {.may_overrun = true};
    // Code that Ferry recorded lists no accesses.
    if (buffer.accesses.empty()) return {{0, place.bytes}, {0, is_written ? place.bytes : 0}};
    buffer_footprint all;
    for (const module::access& access : buffer.accesses) {
      const std::optional<byte_range> limits = limits_of(access, place);
      byte_range bytes = of(source, access, limits);
      if (limits && !bytes.empty()) {
        all.may_overrun |= !contains(*limits, bytes);
        bytes = intersection(bytes, *limits);
      }
      if (access.reads) all.read = hull(all.read, bytes);
      if (access.writes) all.written = hull(all.written, bytes);
    }
    return all;
  }
};

}  // namespace

std::optional<byte_range> limits_of(const module::access& access, const binding::location& source) {
  if (source.address == nullptr) return byte_range{};
  if (!access.member.empty()) return access.member;
  return source.bytes == module::none ? std::nullopt : std::optional(byte_range{0, source.bytes});
}

std::string describe_overrun(const module::source& source, const module::access& access, std::string_view name,
                             std::int64_t offset, std::int64_t size) {
  std::int64_t element = access.element_size;
  if (element == 0)
    element = source.extent == module::extent_kind::fixed ? access.size : std::max<std::int64_t>(source.size, 1);
  return fmt::format("element {} of '{}', which has {} elements",
                     offset < 0 ? (offset + 1) / element - 1 : offset / element, name, size / element);
}

footprint_cache::footprint_cache(const module::module& code)
    : code_(code), deciding_scalars_(module::scalars_in_accesses(code)) {}

std::shared_ptr<const call_footprint> footprint_cache::operator()(const binding& bound, const detail::loop_call& call,
                                                                  bool is_tight, std::string_view subject) {
  const std::scoped_lock lock(mutex_);
  question_.assign(1, is_tight ? 1 : 0);
  for (std::size_t k = 0; k < call.box.rank; ++k)
    question_.insert(question_.end(), {call.box.first[k], call.box.count[k]});
  for (const int scalar : deciding_scalars_) question_.push_back(bound.scalars()[scalar]);
  for (const module::buffer& buffer : code_.buffers) question_.push_back(bound[buffer.source].bytes);
  for (const auto& [question, answer] : answers_) {
    if (question == question_) return answer;
  }

  footprint_search search{code_, call, subject, is_tight, {to_intervals(call.box), bound.scalars()}};
  auto answer = std::make_shared<call_footprint>();
  answer->reserve(code_.buffers.size());
  for (const module::buffer& buffer : code_.buffers) answer->push_back(search.of(buffer, bound[buffer.source]));
  answers_[answered_++ % answers_.size()] = {question_, answer};
  return answer;
}

}  // namespace ferry::runtime
