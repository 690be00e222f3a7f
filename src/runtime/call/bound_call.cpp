#include "runtime/call/bound_call.hpp"

#include <fmt/format.h>

#include <ferry/error.hpp>

#include "runtime/call/race_watch.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/devices/registry.hpp"
#include "support/os/allocations.hpp"
#include "support/trace.hpp"

namespace ferry::runtime {
namespace {

const module::module& code_of(const detail::loop_call& call) {
  static const auto& no_code = *new module::module;
  return call.image != nullptr ? loaded_module::of(call).code() : no_code;
}

bool keeps_copies(const device_state& device) { return !device.is_host() && !device.is_zero_copy(); }

}  // namespace

bound_call::bound_call(const detail::loop_call& call, std::optional<binding> known, windows shape,
                       std::string_view subject, bool is_on_cluster)
    : call_(call),
      whole_box_(call.box),
      shape_(shape),
      subject_(subject),
      guards_(ferry::guards()),
      promise_(promise_scope::current()),
      code_(&code_of(call)),
      bound_(known ? std::move(*known) : binding(*code_, call)) {
  if (call.image == nullptr) return;
  if (!is_on_cluster) refuse_distributed_vectors();
  // Only tight ranges tell where a raw pointer is sure to go.
  measure(shape == windows::whole || std::ranges::any_of(code_->buffers, [&](const module::buffer& each) {
            return bound_[each.source].bytes == module::none;
          }));
  if (is_tracing() && has_shifted_pointers() && std::ranges::any_of(footprints_, &buffer_footprint::is_guessed))
    trace_note("bounds", "checks", label_of(call.where), "the program has shifted a pointer out of its array");
  if (promise_ == promise::proved) return;
  if (links_decide_dependences()) {
    const device_state* named = named_device(call.target);
    follow_links({.may_protect = keeps_copies(named != nullptr ? *named : automatic_device())});
  }
  dependence_verdict verdict = loaded_module::of(call).dependences()(bound_, footprints_, *ranges_, linked(), call);
  if (promise_ == promise::independent) verdict.shared_updates = 0;
  if (promise_ >= promise::nothing && verdict.doubtful_buffers != 0) refuse_doubt(verdict);
  if (promise_ == promise::in_order && verdict.shared_updates != 0)
    throw argument_error("its iterations may update the same element");
  // A rank sees only its own iterations, and none of them writes outside its share.
  if (!guards_.check || is_on_cluster) verdict.doubtful_buffers = 0;
  if (verdict != dependence_verdict()) adapt_to(verdict);
}

void bound_call::refuse_doubt(const dependence_verdict& verdict) const {
  std::size_t buffer = 0;
  while (!verdict.is_doubtful(buffer)) ++buffer;
  throw argument_error(fmt::format(
      "{}one thread's iterations may depend on each other through '{}'; declare it inside the loop, or use a reduction",
      prefix(label_of(call_.where)), source_of(buffer).name));
}

/// A walk takes time, so it is made now only if it may prove something.
bool bound_call::links_decide_dependences() const {
  if (code_->links.empty() || !code_->has_free_order || call_.box.size() <= 1) return false;
  const auto is_in_table = [](const module::access& each) {
    return std::ranges::any_of(each.nodes, module::is_fixed_pointer);
  };
  for (std::size_t k = 0; k < code_->buffers.size(); ++k) {
    if (code_->is_linked(k) && writes(k) && std::ranges::any_of(code_->buffers[k].accesses, is_in_table)) return true;
  }
  return guards_.check;
}

bool bound_call::follow_links(link_cache::limits allowed) {
  if (code_->links.empty() || linked_ != nullptr) return true;
  if (!is_tight_) measure(true);
  allowed.may_protect &= may_keep_data_;
  linked_ = loaded_module::of(call_).links()(bound_, footprints_, guards_.check, allowed);
  return linked_ != nullptr;
}

byte_range bound_call::bytes_at_risk(const module::scalar& value) const {
  if (value.kind != module::scalar_kind::field || !value.read_after_write) return {};
  return moved({value.offset, value.offset + value.size}, address_of(bound_[value.source].address));
}

bool bound_call::meets_linked_data(std::size_t buffer) const {
  if (linked_ == nullptr) return false;
  const std::int64_t start = address_of(location_of(buffer).address);
  const buffer_footprint& own = footprint_of(buffer);
  return !linked_->touched.within(own.writes.moved_by(start)).empty() ||
         !linked_->written.within(own.reads.moved_by(start)).empty();
}

void bound_call::adapt_to(dependence_verdict verdict) {
  shared_updates_ = verdict.shared_updates;
  call_.image = &loaded_module::of(call_).adapted_to(verdict, *call_.image);
  code_ = &loaded_module::of(call_).code();
  if (shared_updates_ != 0) {
    if (code_->atomic_host_code == module::none || code_->runs_in_order) native_turn_ = std::make_shared<std::mutex>();
    if (is_tracing()) {
      trace_note("dependences", code_->runs_in_order ? "one iteration at a time" : "atomic updates",
                 label_of(call_.where), "iterations may update the same element");
    }
  }
  if (verdict.doubtful_buffers == 0) return;
  bound_ = binding(*code_, call_);
  race_table_ = bind_race_table(*code_, bound_, footprints_, linked(), verdict);
  measure(is_tight_);
}

void bound_call::run_natively(detail::host_function body, std::uint64_t from, std::uint64_t to, void* partial) const {
  if (shared_updates_ != 0 && native_turn_ == nullptr) {
    using with_atomics =
        void (*)(const void*, const detail::index_box&, std::uint64_t, std::uint64_t, void*, std::uint64_t);
    const auto atomic =
        reinterpret_cast<with_atomics>(const_cast<void*>(call_.image->globals[code_->atomic_host_code]));
    return atomic(call_.root, whole_box_, skipped_ + from, skipped_ + to, partial, shared_updates_);
  }
  const auto turn = native_turn_ != nullptr ? std::unique_lock(*native_turn_) : std::unique_lock<std::mutex>();
  body(call_.root, whole_box_, skipped_ + from, skipped_ + to, partial);
}

bound_call::bound_call(const bound_call& whole, const detail::index_box& part, std::span<storage* const> vectors)
    : call_(whole.call_),
      whole_box_(whole.whole_box_),
      shape_(whole.shape_),
      subject_(whole.subject_),
      may_keep_data_(!vectors.empty()),
      guards_(whole.guards_),
      promise_(whole.promise_),
      code_(whole.code_),
      bound_(whole.bound_),
      shared_updates_(whole.shared_updates_),
      native_turn_(whole.native_turn_),
      race_table_(whole.race_table_) {
  call_.box = part;
  for (std::size_t d = 0; d < part.rank; ++d)
    skipped_ = skipped_ * whole_box_.count[d] + part.first[d] - whole_box_.first[d];
  for (std::size_t k = 0; k < code_->buffers.size(); ++k) {
    bound_.relocate(*code_, code_->buffers[k].source,
                    {location_of(k).address, location_of(k).bytes, vectors.empty() ? nullptr : vectors[k]});
  }
  measure(true);
}

void bound_call::refuse_distributed_vectors() const {
  for (std::size_t k = 0; k < code_->buffers.size(); ++k) {
    if (location_of(k).vector == nullptr || !location_of(k).vector->is_distributed()) continue;
    throw argument_error(
        fmt::format("{}'{}' is spread over MPI's ranks; use ferry::mpi::parallel_for, or capture its local()",
                    prefix(label_for(k)), source_of(k).name));
  }
}

void bound_call::measure(bool is_tight) {
  is_tight_ = is_tight;
  ranges_ = loaded_module::of(call_).footprints()(bound_, call_.box, is_tight);
  footprints_.clear();
  footprints_.reserve(code_->buffers.size());
  for (std::size_t k = 0; k < code_->buffers.size(); ++k) {
    if (!footprints_.emplace_back(clip_to_memory(*code_, code_->buffers[k], ranges_of(k), location_of(k))).may_overrun)
      continue;
    if (!is_tight) return measure(true);
    check_overruns(*code_, code_->buffers[k], ranges_of(k), footprints_[k], call_.where, subject_);
  }
}

void bound_call::prepare_for_kernel(const device_state& device) {
  const bool has_host_data = std::ranges::any_of(
      code_->buffers, [&](const module::buffer& each) { return bound_[each.source].vector == nullptr; });
  if (!is_tight_ && has_host_data) measure(true);
  follow_links({.may_protect = keeps_copies(device)});
}

block_ptr bound_call::block_of(std::size_t buffer) const {
  const binding::location& source = location_of(buffer);
  if (source.vector != nullptr && !source.vector->is_view_of_host()) return source.vector->contents();
  const byte_range touched = moved(footprint_of(buffer).touched(), address_of(source.address));
  if (touched.empty()) return nullptr;
  block_ptr found = find_or_make_block(touched.begin);
  if (found == nullptr) return nullptr;
  const std::scoped_lock lock(*found);
  found->check_mapping_at(touched);
  return contains(found->addresses(), touched) ? found : nullptr;
}

std::string bound_call::unknown_bounds() const {
  const auto found = std::ranges::find_if(footprints_, &buffer_footprint::is_unbounded);
  if (found == footprints_.end()) return {};
  return fmt::format(
      "{0}'{1}' points into memory of unknown size, and its index may range over {2} bytes; capture "
      "std::span({1}, count) instead, or allocate it with malloc or new in an executable that Ferry links",
      prefix(label_of(call_.where)), source_of(found - footprints_.begin()).name, found->touched().size());
}

bool bound_call::is_timed() const {
  return guards_.timeout > 0 && call_.image != nullptr && loaded_module::of(call_).code().hooks.has_back_edges;
}

std::vector<bool> bound_call::checked_buffers() const {
  if (call_.image == nullptr) return {};
  const auto is_checked = [&](const buffer_footprint& each) {
    return each.may_overrun && (guards_.check || each.is_guessed);
  };
  if (std::ranges::none_of(footprints_, is_checked) &&
      !(guards_.check && loaded_module::of(call_).code().hooks.may_leave_own_arrays))
    return {};
  std::vector<bool> checked(footprints_.size());
  for (std::size_t k = 0; k < checked.size(); ++k) checked[k] = is_checked(footprints_[k]);
  return checked;
}

bool bound_call::must_be_undoable() const {
  const auto goes_on = [](const module::failure& each) { return each.ending == module::none; };
  return may_fail_check() ||
         (is_offered() && (std::ranges::any_of(code_->failures, goes_on) || !checked_buffers().empty()));
}

bool bound_call::may_fail_check() const {
  return guards_.check && (!code_->failures.empty() || is_timed() || !checked_buffers().empty());
}

void bound_call::note_use(device_state& device) const {
  for (std::size_t k = 0; k < code_->buffers.size(); ++k) {
    if (storage* vector = location_of(k).vector) vector->note_use(device, writes(k));
  }
}

}  // namespace ferry::runtime
