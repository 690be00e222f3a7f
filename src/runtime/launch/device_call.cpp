#include "runtime/launch/device_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>

namespace ferry::runtime {
namespace {

const bound_call& with_packed_rows(bound_call& loop) {
  loop.pack_rows();
  return loop;
}

}  // namespace

device_call::device_call(bound_call& loop, device_state& device, skeleton_maker make, loop_options options)
    : device_(device),
      loop_(loop),
      locals_(options.locals),
      data_(with_packed_rows(loop), device, loop.must_be_undoable()) {
  const kernel_variant variant{data_.are_apart(), loop.checked_buffers(), loop.is_timed()};
  if (variant.is_timed && !device.info().has_ptx && !device.info().sees_host_writes) {
    throw argument_error(
        fmt::format("{}a kernel on {} can see neither a clock nor the host's memory, so no timeout can end it; unset "
                    "FERRY_TIMEOUT, or use another device",
                    prefix(label_of(loop.call().where)), device.id()));
  }
  program_ = &loaded_module::of(loop.call()).program_for(device, variant, make, loop.call());

  const value_layout layout(code(), variant);
  values_.resize(layout.size);
  values_[value_layout::first_failure] = program_->first_failure;
  std::ranges::copy(loop.bound().scalars(), values_.data() + layout.scalars);
  for (std::size_t k = 0; k < variant.checked.size(); ++k) values_[layout.sizes + k] = loop.location_of(k).bytes;
  memory_.resize(code().buffers.size());

  const bool prints = !code().prints.empty();
  const bool is_queued =
      !data_.has_host_data() && !options.returns_value && !prints && !loop.must_be_undoable() && !variant.is_timed;
  if (!is_queued) device.throw_queued_failure();  // before this loop spreads what that one left
  if (variant.reports(code())) {
    // A report of its own, so that a failure reaches this caller and not another thread.
    const report_options wanted{prints, variant.is_timed ? loop.guards().timeout : 0, device.info().has_ptx,
                                variant.checked.empty() ? locals_.first(0) : locals_};
    memory_.push_back(is_queued ? device.queued_report()
                                : own_report_.emplace(device.driver(), device.pool(), wanted).handle());
  }
  data_.place(arguments(), options.may_stream);
}

memory_handle device_call::add_own_vector(storage& vector) {
  vector.before_write();
  add_own_buffer(vector.place_on(device_, {"ferry::vector"}, [] { return false; }));
  own_vectors_.push_back(&vector);
  return memory_.back();
}

void device_call::launch(std::size_t kernel, const launch_shape& shape, const own_values& own,
                         std::uint64_t iterations) {
  std::ranges::copy(own, values_.data() + value_layout::own);
  data_.launch(iterations, [&] { program_->kernels[kernel]->launch(shape, memory_, values_); });
}

void device_call::finish() {
  for (storage* vector : own_vectors_) vector->note_use(device_, true);
  if (!code().failures.empty() && !own_report_) device_.expect_queued_failure();
  if (own_report_) {
    const kernel_report::contents found = after_first_write([&] {
      const kernel_report::contents all = own_report_->read();
      own_report_->print(code(), all, label_of(loop_.call().where));
      return all;
    });
    if (found.has_overrun != 0 || found.late_site != 0 || found.failure != 0) data_.abandon();
    if (found.has_overrun != 0) {
      throw kernel_error(fmt::format("{}the body went to {}; correct the index (on {})",
                                     prefix(code().sites.at(found.site)), describe_place(found), device_.id()));
    }
    if (found.late_site != 0) throw_late(found);
    if (found.failure != 0) throw_failure(found.failure, device_.id());
  }
  data_.finish();
}

void device_call::throw_late(const kernel_report::contents& found) const {
  const std::size_t site = found.late_site - std::size_t{2};
  const bool has_line = site < code().sites.size() && code().sites[site].line > 0;
  throw kernel_error(fmt::format(
      "{}a loop was still running after the timeout of {} s; make it end, or allow more with FERRY_TIMEOUT (on {})",
      has_line ? prefix(code().sites[site]) : prefix(label_of(loop_.call().where)), loop_.guards().timeout,
      device_.id()));
}

std::string device_call::describe_place(const kernel_report::contents& found) const {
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
  const std::vector<module::access>& accesses = code().buffers.at(found.buffer).accesses;
  auto access = std::ranges::find(accesses, static_cast<int>(found.site), &module::access::member_site);
  if (access == accesses.end()) access = std::ranges::find(accesses, module::none, &module::access::member_site);
  const module::source& source = loop_.source_of(found.buffer);
  std::string name = access->name;
  if (source.kind == module::source_kind::row_elements)
    name += fmt::format("[{}]", loop_.users_row(found.buffer, found.row));
  return describe_overrun(source, *access, name, offset, found.size);
}

}  // namespace ferry::runtime
