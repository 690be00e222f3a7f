#include "runtime/memory/packed_rows.hpp"

#include <cstring>
#include <ferry/error.hpp>

namespace ferry::runtime {

std::span<const packed_rows::header> packed_rows::headers_in(const std::byte* start, byte_range offsets) {
  if (offsets.empty()) return {};
  const auto* first = reinterpret_cast<const header*>(start);
  return {first + offsets.begin / sizeof(header), first + (offsets.end - 1) / sizeof(header) + 1};
}

std::int64_t packed_rows::bytes_in(std::span<const header> rows) {
  std::int64_t bytes = 0;
  for (const header& row : rows) bytes += row.end - row.begin;
  return bytes;
}

std::vector<std::int64_t> packed_rows::starts_of(std::span<const header> rows, bool for_checks) {
  if (for_checks && rows.size() >> (63 - spacing) != 0)
    throw argument_error("FERRY_CHECK takes under 2^27 rows of a vector of vectors; split the loop");
  constexpr std::int64_t alignment = 256;
  const auto directory = static_cast<std::int64_t>((rows.size() + 2) * sizeof(std::int64_t));
  std::vector<std::int64_t> starts{for_checks ? (directory + alignment - 1) & -alignment : 0};
  for (const header& row : rows) starts.push_back(starts.back() + row.end - row.begin);
  return starts;
}

packed_rows::packed_rows(std::span<const header> rows, bool with_elements, bool for_checks)
    : rows_(rows), starts_(starts_of(rows, for_checks)), elements_(with_elements ? starts_.back() : 0) {
  headers_.reserve(rows.size());
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const auto& [begin, end, end_of_capacity] = rows[k];
    const std::int64_t start = for_checks ? static_cast<std::int64_t>(k) << spacing : starts_[k];
    headers_.push_back({start, start + end - begin, start + end_of_capacity - begin});
    if (with_elements && end > begin) std::memcpy(&elements()[starts_[k]], pointer_to(begin), end - begin);
  }
  if (!for_checks || !with_elements) return;
  auto* directory = static_cast<std::int64_t*>(elements_.data());
  *directory = std::ssize(rows);
  std::ranges::copy(starts_, directory + 1);
}

std::byte* packed_rows::header_for(const std::byte* users) {
  return pointer_to(address_of(headers_.data()) + address_of(users) - address_of(rows_.data()));
}

std::optional<packed_rows::row_copy> packed_rows::row_holding(byte_range addresses) const {
  const auto row = std::ranges::find_if(rows_, [&](const header& each) {
    return addresses.empty() ? contains({each.begin, each.end}, addresses) : addresses.overlaps({each.begin, each.end});
  });
  if (row == rows_.end() || elements_.data() == nullptr) return std::nullopt;
  return row_copy{{row->begin, row->end}, elements().data() + starts_[row - rows_.begin()]};
}

void packed_rows::expect_writes() {
  const byte_range all = addresses_of(elements().data(), elements().size());
  if (!before_ && elements_.data() != nullptr) before_.emplace(all, all);
}

void packed_rows::write_back() const {
  if (!before_) return;
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    write_changes(before_->data() + starts_[k], elements().subspan(starts_[k], rows_[k].end - rows_[k].begin),
                  pointer_to(rows_[k].begin));
  }
}

}  // namespace ferry::runtime
