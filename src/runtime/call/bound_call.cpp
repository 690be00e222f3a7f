#include "runtime/call/bound_call.hpp"

#include <set>

#include <fmt/format.h>
#include <ferry/error.hpp>

namespace ferry::runtime {
namespace {

using module::source_kind;

const module::module& code_of(const detail::loop_call& call) {
  static const auto& no_code = *new module::module;
  return call.image != nullptr ? loaded_module::of(call).code() : no_code;
}

byte_range addresses_of(std::span<const packed_rows::header> rows) {
  return runtime::addresses_of(rows.data(), rows.size_bytes());
}

}  // namespace

bound_call::bound_call(const detail::loop_call& call, windows shape, std::string_view subject, bool is_on_cluster)
    : call_(call),
      whole_box_(call.box),
      shape_(shape),
      guards_(ferry::guards()),
      code_(code_of(call)),
      bound_(code_, call) {
  if (call.image == nullptr) {
    residents_.bring_all_to_host(label_of(call.where));
    return;
  }
  for (std::size_t k = 0; k < code_.buffers.size() && !is_on_cluster; ++k) {
    if (location_of(k).vector == nullptr || !location_of(k).vector->is_distributed()) continue;
    throw argument_error(
        fmt::format("{}'{}' is spread over MPI's ranks; use ferry::mpi::parallel_for, or capture its local()",
                    prefix(label_for(k)), source_of(k).name));
  }
  check_hazards(code_, bound_, call);
  const bool has_residents = resident_set::any_exists();
  footprints_ = loaded_module::of(call).footprints()(bound_, call, has_residents, subject);
  if (has_residents) find_residents();
}

bound_call::bound_call(const bound_call& whole, const detail::index_box& part, std::span<storage* const> vectors)
    : call_(whole.call_),
      whole_box_(whole.whole_box_),
      shape_(whole.shape_),
      guards_(whole.guards_),
      code_(whole.code_),
      bound_(whole.bound_) {
  call_.box = part;
  for (std::size_t d = 0; d < part.rank; ++d)
    skipped_ = skipped_ * whole_box_.count[d] + part.first[d] - whole_box_.first[d];
  for (std::size_t k = 0; k < vectors.size(); ++k)
    bound_.relocate(code_, code_.buffers[k].source, {location_of(k).address, location_of(k).bytes, vectors[k]});
  footprints_ = loaded_module::of(call_).footprints()(bound_, call_, true, "the loop");
}

bool bound_call::is_of_rows(std::size_t buffer) const {
  return source_of(buffer).kind == source_kind::row_headers || source_of(buffer).kind == source_kind::row_elements;
}

/// A buffer that lies inside a resident range becomes a part of its storage. But if another reaches across that range's
/// edge, both must be host data, or they would not see each other's writes.
void bound_call::find_residents() {
  const auto touched = [&](std::size_t k) {
    return moved(footprint_of(k).touched(), address_of(location_of(k).address));
  };
  range_set as_host_data;
  std::vector<storage*> holders(code_.buffers.size());
  for (std::size_t k = 0; k < holders.size(); ++k) {
    if (source_of(k).kind == source_kind::row_elements) {
      for (const auto& [begin, end, end_of_capacity] : rows_of(k)) {
        residents_.bring_to_host({begin, end}, writes(k), label_for(k));
        as_host_data.add({begin, end});
      }
    }
    if (is_of_rows(k) || location_of(k).vector != nullptr) continue;
    holders[k] = residents_.find(touched(k), writes(k), label_for(k));
    if (holders[k] == nullptr || (shape_ == windows::whole && holders[k]->host_data != location_of(k).address))
      as_host_data.add(touched(k));
  }
  for (std::size_t k = 0; k < holders.size(); ++k) {
    if (holders[k] == nullptr) continue;
    if (as_host_data.overlaps(runtime::addresses_of(holders[k]->host_data, holders[k]->bytes()))) {
      residents_.bring_to_host(touched(k), writes(k), label_for(k));
    } else {
      bound_.relocate(code_, code_.buffers[k].source, {location_of(k).address, location_of(k).bytes, holders[k]});
    }
  }
}

std::span<const packed_rows::header> bound_call::rows_of(std::size_t buffer) const {
  const int parent = source_of(buffer).parent;
  for (std::size_t k = 0; k < code_.buffers.size(); ++k) {
    if (source_of(k).kind == source_kind::row_headers && source_of(k).parent == parent)
      return packed_rows::headers_in(bound_[parent].address, footprint_of(k).touched());
  }
  return {};
}

bool bound_call::is_timed() const {
  return guards_.timeout > 0 && call_.image != nullptr && loaded_module::of(call_).has_loops();
}

std::vector<bool> bound_call::checked_buffers() const {
  if (!guards_.check || !footprints_) return {};
  if (std::ranges::none_of(*footprints_, &buffer_footprint::may_overrun) &&
      !loaded_module::of(call_).may_leave_own_arrays())
    return {};
  std::vector<bool> checked;
  for (const buffer_footprint& each : *footprints_) checked.push_back(each.may_overrun);
  return checked;
}

bool bound_call::must_be_undoable() const {
  return guards_.check && (!code_.failures.empty() || is_timed() || !checked_buffers().empty());
}

void bound_call::note_use(device_state& device) const {
  for (std::size_t k = 0; k < code_.buffers.size(); ++k) {
    if (storage* vector = location_of(k).vector) vector->note_use(device, writes(k));
  }
}

void bound_call::pack_rows() {
  if (!packs_.empty()) return;
  range_set headers;  // captures of the same rows share a copy
  range_set with_elements;
  for (std::size_t k = 0; k < code_.buffers.size(); ++k) {
    if (is_of_rows(k))
      (source_of(k).kind == source_kind::row_headers ? headers : with_elements).add(addresses_of(rows_of(k)));
  }
  for (const byte_range& each : headers) {
    packed_rows& pack = packs_.emplace_back(packed_rows::headers_in(pointer_to(each.begin), {0, each.size()}),
                                            with_elements.overlaps(each), guards_.check);
    std::set<int> parents;
    for (std::size_t k = 0; k < code_.buffers.size(); ++k) {
      if (is_of_rows(k) && each.overlaps(addresses_of(rows_of(k)))) parents.insert(source_of(k).parent);
    }
    for (int k = 0; k < std::ssize(code_.sources); ++k) {
      const module::source& source = code_.sources[k];
      if (source.kind == source_kind::row_headers && parents.contains(source.parent)) {
        bound_.relocate(code_, k, {pack.header_for(bound_[k].address), bound_[k].bytes});
      } else if (source.kind == source_kind::row_elements && parents.contains(source.parent)) {
        bound_.relocate(code_, k, {pack.elements().data(), std::ssize(pack.elements())});
      } else if (std::byte* copy =
                     source.kind == source_kind::pointer ? pack.element_for(bound_[k].address) : nullptr) {
        bound_.relocate(code_, k, {copy, bound_[k].bytes});
      }
    }
  }
}

void bound_call::unpack_rows() const {
  for (const packed_rows& pack : packs_) {
    const byte_range elements = runtime::addresses_of(pack.elements().data(), pack.elements().size());
    bool is_written = false;
    for (std::size_t k = 0; k < code_.buffers.size(); ++k)
      is_written |= writes(k) && elements.overlaps(runtime::addresses_of(location_of(k).address, 1));
    if (is_written && elements.begin != 0) pack.write_back();
  }
}

std::int64_t bound_call::users_row(std::size_t buffer, std::int64_t packed) const {
  const auto pack = std::ranges::find(packs_, location_of(buffer).address,
                                      [](const packed_rows& each) { return each.elements().data(); });
  return packed +
         (pack->rows().data() - reinterpret_cast<const packed_rows::header*>(bound_[source_of(buffer).parent].address));
}

}  // namespace ferry::runtime
