#include "source/reach_check.hpp"

#include <fmt/format.h>

#include <ferry/error.hpp>

#include "runtime/binding.hpp"
#include "runtime/footprint.hpp"
#include "runtime/trace.hpp"

namespace ferry::source {

void reach_check::operator()(const module::module& code, const detail::loop_call& call, const std::string& kernel) {
  const runtime::binding bound(code, call);
  std::vector<std::uint64_t> sizes(bound.scalars().begin(), bound.scalars().end());
  for (std::size_t k = 0; k < 3; ++k) sizes.insert(sizes.end(), {call.box.first[k], call.box.count[k]});
  for (const module::buffer& buffer : code.buffers) sizes.push_back(bound[buffer.source].bytes);
  const std::scoped_lock lock(mutex_);
  if (sizes == last_passed_) return;

  runtime::footprints footprints(runtime::to_intervals(call.box), bound.scalars());
  for (const module::buffer& buffer : code.buffers) {
    const module::source& source = code.sources[buffer.source];
    const std::int64_t held = bound[buffer.source].bytes;
    for (const module::access& access : buffer.accesses) {
      const auto [bytes, is_exact] = footprints.reach_of(access);
      if (!is_exact || (bytes.begin >= 0 && bytes.end <= held)) continue;
      const module::site& site = code.sites[access.site];
      const std::int64_t element =
          bytes.begin < 0 ? (bytes.begin + 1) / source.size - 1 : (bytes.end - 1) / source.size;
      throw argument_error(fmt::format(
          "{}{} would {} element {} of '{}' at {}:{}, and got {} elements; pass more, or use a smaller grid",
          runtime::prefix(runtime::label_of(call.where)), kernel, access.writes ? "write" : "read", element,
          source.name, site.file, site.line, held / source.size));
    }
  }
  last_passed_ = std::move(sizes);
}

}  // namespace ferry::source
