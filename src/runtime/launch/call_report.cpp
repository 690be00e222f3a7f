#include "runtime/launch/call_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>

#include "runtime/devices/interrupts.hpp"
#include "runtime/memory/snapshot.hpp"

namespace ferry::runtime {
namespace {

/// As in "rows[2]", if a captured array has the pointer to it.
std::string name_of_object(const bound_call& loop, std::size_t buffer, std::int64_t address) {
  const module::module& code = loop.code();
  for (std::size_t k = 0; k < code.links.size(); ++k) {
    const module::link& link = code.links[k];
    if (link.source == module::none || link.at.stride < std::int64_t{sizeof(void*)}) continue;
    const link_root& root = loop.linked()->request.roots[k];
    for (std::int64_t slot = root.address + link.at.phase; slot < root.bytes.end; slot += link.at.stride) {
      std::int64_t value = 0;
      if (slot >= root.bytes.begin)
        copy_what_is_readable({slot, slot + std::int64_t{sizeof value}}, reinterpret_cast<std::byte*>(&value));
      if (value == address)
        return fmt::format("{}[{}]", code.sources[link.source].name, (slot - root.address) / link.at.stride);
    }
  }
  return loop.source_of(buffer).name + "...";
}

}  // namespace

call_report::call_report(const bound_call& loop, device_state& device, const guard_plan& plan,
                         std::span<const local_argument> locals, bool is_queued)
    : loop_(loop), device_(device), plan_(plan), locals_(locals), is_queued_(is_queued) {
  if (!is_queued) device.throw_queued_failure();  // before this loop spreads what that one left
  const module::module& code = loop.code();
  if (!plan.variant.reports(code)) return;
  const report_options wanted =
      report_options_for(code, plan.variant.is_timed ? loop.guards().timeout : 0, device.info().features.has_clock);
  // The host knows of Ctrl-C without reading a report.
  const bool is_read =
      !code.prints.empty() || wanted.timeout > 0 || !code.failures.empty() || !plan.variant.checked.empty();
  handle_ =
      is_queued || !is_read ? device.queued_report() : own_.emplace(device.driver(), device.pool(), wanted).handle();
}

void call_report::check_interrupts() {
  if (!plan_.interrupts || !plan_.variant.is_stoppable || own_) return;
  if (!is_queued_) device_.driver().finish();
  if (*plan_.interrupts != interrupt_count()) device_.throw_stopped();
  if (is_queued_) device_.expect_stop(*plan_.interrupts);
}

void call_report::check(call_data& data) {
  if (!own_) {
    if (!loop_.code().failures.empty()) device_.expect_queued_failure();
    return;
  }
  const kernel_report::contents found = after_first_write([&] { return own_->read(); });
  // This comes first, since a printed string may lie on a closed page of a block that is still locked.
  found.has_overrun() || found.late_site != 0 || found.failure != 0 ? data.abandon() : data.commit();
  // The program's own run will print it all again, and fail as it would have.
  if (loop_.is_offered() && loop_.must_be_undoable() &&
      (found.has_overrun() || (found.failure != 0 && !ends_process(found.failure)))) {
    try {
      throw_findings(found);
    } catch (const kernel_error& undone) {
      throw argument_error(undone.what());
    }
  }
  after_first_write([&] { own_->print(loop_.code(), found, label_of(loop_.call().where)); });
  throw_findings(found);
}

void call_report::throw_findings(const kernel_report::contents& found) const {
  if (found.has_overrun()) {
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
  const auto offset_in = [&](byte_range array) {
    return (found.offset >= array.begin ? std::max(found.offset, array.end) : found.offset) - array.begin;
  };
  if (found.kind == kernel_report::array_kind::own)
    return fmt::format("byte {} of a local array or a table, which has {} bytes", offset_in({0, found.size}),
                       found.size);
  if (found.kind == kernel_report::array_kind::local) {
    const local_argument& array = std::ranges::min(locals_, {}, [&](const local_argument& each) {
      return std::abs(static_cast<double>(found.offset) - static_cast<double>(each.tag));
    });
    const std::int64_t offset = offset_in(moved(array.bytes, array.tag));
    if (array.name.empty())
      return fmt::format("byte {} of its group's local memory, which has {} bytes", offset, array.bytes.size());
    return describe_overrun({}, {.element_size = array.element_size}, array.name, offset, array.bytes.size());
  }
  const std::vector<module::access>& accesses = loop_.code().buffers.at(found.buffer).accesses;
  auto access = std::ranges::find(accesses, static_cast<int>(found.site), &module::access::member_site);
  if (access == accesses.end()) access = std::ranges::find(accesses, module::none, &module::access::member_site);
  const module::source& source = loop_.source_of(found.buffer);
  if (source.kind == module::source_kind::linked)
    return describe_overrun(source, *access, name_of_object(loop_, found.buffer, found.object),
                            offset_in({0, found.size}), found.size);
  const byte_range array = !access->member.empty() ? access->member : limits_of(loop_, found.buffer);
  return describe_overrun(source, *access, access->name, offset_in(array), array.size());
}

}  // namespace ferry::runtime
