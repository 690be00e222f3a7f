#include "runtime/call/row_packing.hpp"

#include <set>

namespace ferry::runtime {
namespace {

using module::source_kind;

byte_range addresses_of_rows(std::span<const packed_rows::header> rows) {
  return addresses_of(rows.data(), rows.size_bytes());
}

/// Moves a source that points into one of the rows to that row's copy. What it touches says which row is meant, since
/// a reverse iterator points past its own.
void follow_into_pack(const module::module& code, binding& bound, int source, byte_range touched,
                      const packed_rows& pack) {
  const binding::location old = bound[source];
  const std::int64_t start = address_of(old.address);
  const auto row = pack.row_holding(touched.empty() ? byte_range{start, start} : moved(touched, start));
  if (!row) return;
  const byte_range limits = moved(row->users, -start);
  bound.relocate(code, source,
                 {.address = row->copy - limits.begin,
                  .bytes = old.bytes,
                  .row = old.bytes == module::none ? limits : intersection(limits, {0, old.bytes})});
}

}  // namespace

std::span<const packed_rows::header> rows_of(const module::module& code, const binding& bound,
                                             std::span<const buffer_footprint> footprints, std::size_t buffer) {
  const int parent = code.sources[code.buffers[buffer].source].parent;
  for (std::size_t k = 0; k < code.buffers.size(); ++k) {
    const module::source& source = code.sources[code.buffers[k].source];
    if (source.kind == source_kind::row_headers && source.parent == parent)
      return packed_rows::headers_in(bound[parent].address, footprints[k].touched());
  }
  return {};
}

bool row_packing::pack(const module::module& code, binding& bound, std::span<const buffer_footprint> footprints,
                       bool for_checks) {
  if (!packs_.empty()) return false;
  const auto source_of = [&](std::size_t k) -> const module::source& { return code.sources[code.buffers[k].source]; };
  const auto headers_of = [&](std::size_t k) {
    const bool is_of_rows =
        source_of(k).kind == source_kind::row_headers || source_of(k).kind == source_kind::row_elements;
    return is_of_rows ? addresses_of_rows(rows_of(code, bound, footprints, k)) : byte_range{};
  };
  range_set headers;  // captures of the same rows share a copy
  range_set with_elements;
  for (std::size_t k = 0; k < code.buffers.size(); ++k)
    (source_of(k).kind == source_kind::row_headers ? headers : with_elements).add(headers_of(k));
  if (headers.empty()) return false;

  std::vector<byte_range> touched(code.sources.size());
  for (std::size_t k = 0; k < code.buffers.size(); ++k) touched[code.buffers[k].source] = footprints[k].touched();
  for (const byte_range& each : headers) {
    packed_rows& pack = packs_.emplace_back(packed_rows::headers_in(pointer_to(each.begin), {0, each.size()}),
                                            with_elements.overlaps(each), for_checks);
    std::set<int> parents;
    for (std::size_t k = 0; k < code.buffers.size(); ++k) {
      if (each.overlaps(headers_of(k))) parents.insert(source_of(k).parent);
    }
    for (int k = 0; k < std::ssize(code.sources); ++k) {
      const module::source& source = code.sources[k];
      if (source.kind == source_kind::row_headers && parents.contains(source.parent)) {
        bound.relocate(code, k,
                       {.address = pack.header_for(bound[k].address),
                        .bytes = bound[k].bytes,
                        .row = byte_range{0, bound[k].bytes}});
      } else if (source.kind == source_kind::row_elements && parents.contains(source.parent)) {
        const std::int64_t bytes = std::ssize(pack.elements());
        bound.relocate(code, k, {.address = pack.elements().data(), .bytes = bytes, .row = byte_range{0, bytes}});
      } else if (source.kind == source_kind::pointer && bound[k].address != nullptr) {
        follow_into_pack(code, bound, k, touched[k], pack);
      }
    }
    const byte_range elements = addresses_of(pack.elements().data(), pack.elements().size() + 1);
    for (const module::buffer& buffer : code.buffers) {
      if (buffer.use != module::role::read && elements.overlaps(addresses_of(bound[buffer.source].address, 1)))
        pack.expect_writes();
    }
  }
  return true;
}

void row_packing::unpack() const {
  for (const packed_rows& pack : packs_) pack.write_back();
}

std::int64_t row_packing::users_row(const std::byte* elements, const std::byte* users_headers,
                                    std::int64_t packed) const {
  const auto pack = std::ranges::find(packs_, elements, [](const packed_rows& each) { return each.elements().data(); });
  return packed + (pack->rows().data() - reinterpret_cast<const packed_rows::header*>(users_headers));
}

}  // namespace ferry::runtime
