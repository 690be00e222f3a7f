#include "runtime/launch/call_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>

namespace ferry::runtime {

call_report::call_report(const bound_call& loop, device_state& device, const kernel_variant& variant,
                         std::span<const local_argument> locals, bool is_queued)
    : loop_(loop), device_(device), locals_(locals) {
  if (!is_queued) device.throw_queued_failure();  // before this loop spreads what that one left
  if (!variant.reports(loop.code())) return;
  const report_options wanted{!loop.code().prints.empty(), variant.is_timed ? loop.guards().timeout : 0,
                              device.info().has_ptx, variant.checked.empty() ? locals.first(0) : locals};
  handle_ = is_queued ? device.queued_report() : own_.emplace(device.driver(), device.pool(), wanted).handle();
}

void call_report::check(call_data& data) {
  if (!own_) {
    if (!loop_.code().failures.empty()) device_.expect_queued_failure();
    return;
  }
  const kernel_report::contents found = after_first_write([&] { return own_->read(); });
  // This comes first, since a printed string may lie on a closed page of a block that is still locked.
  found.has_overrun != 0 || found.late_site != 0 || found.failure != 0 ? data.abandon() : data.commit();
  after_first_write([&] { own_->print(loop_.code(), found, label_of(loop_.call().where)); });
  if (found.has_overrun != 0) {
    const bool is_guessed =
        found.kind == kernel_report::array_kind::buffer && loop_.footprint_of(found.buffer).is_guessed;
    throw kernel_error(fmt::format(
        "{}the body went to {}; correct the index{} (on {})", prefix(loop_.code().sites.at(found.site)),
        describe_place(found), is_guessed ? ", or if the pointer lies outside its array, shift the index instead" : "",
        device_.id()));
  }
  if (found.late_site != 0) throw_late(found);
  if (found.failure != 0) throw_failure(found.failure, device_.id());
}

void call_report::throw_late(const kernel_report::contents& found) const {
  const std::size_t site = found.late_site - std::size_t{2};
  const bool has_line = site < loop_.code().sites.size() && loop_.code().sites[site].line > 0;
  throw kernel_error(fmt::format(
      "{}a loop was still running after the timeout of {} s; make it end, or allow more with FERRY_TIMEOUT (on {})",
      has_line ? prefix(loop_.code().sites[site]) : prefix(label_of(loop_.call().where)), loop_.guards().timeout,
      device_.id()));
}

std::string call_report::describe_place(const kernel_report::contents& found) const {
  // An access that starts inside and ends outside is told by its end.
  const std::int64_t offset = found.offset >= 0 ? std::max(found.offset, found.size) : found.offset;
  if (found.kind == kernel_report::array_kind::local && found.buffer > 0 && found.buffer < locals_.size()) {
    const local_argument& array = locals_[found.buffer];
    return describe_overrun({}, {.element_size = array.element_size}, array.name, offset, found.size);
  }
  if (found.kind != kernel_report::array_kind::buffer) {
    return fmt::format(
        "byte {} of {}, which has {} bytes", offset,
        found.kind == kernel_report::array_kind::own ? "a local array or a table" : "its group's local memory",
        found.size);
  }
  const std::vector<module::access>& accesses = loop_.code().buffers.at(found.buffer).accesses;
  auto access = std::ranges::find(accesses, static_cast<int>(found.site), &module::access::member_site);
  if (access == accesses.end()) access = std::ranges::find(accesses, module::none, &module::access::member_site);
  const module::source& source = loop_.source_of(found.buffer);
  std::string name = access->name;
  if (source.kind == module::source_kind::row_elements)
    name += fmt::format("[{}]", loop_.rows().users_row(loop_.location_of(found.buffer).address,
                                                       loop_.bound()[source.parent].address, found.row));
  return describe_overrun(source, *access, name, offset, found.size);
}

}  // namespace ferry::runtime
