#include "cli/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ferry/error.hpp>
#include <map>
#include <set>
#include <utility>

namespace ferry::cli {
namespace {

using module::value_kind;

/// Adds an array of the element's parts to the end of `whole`.
void append_array(record_layout& whole, const std::string& path, std::span<const std::int64_t> sizes,
                  const record_layout& element) {
  if (!sizes.empty()) {
    for (std::int64_t k = 0; k < sizes.front(); ++k)
      append_array(whole, fmt::format("{}[{}]", path, k), sizes.subspan(1), element);
    return;
  }
  for (record_part part : element.parts) {
    part.path.insert(0, path);
    part.offset += whole.size;
    whole.parts.push_back(std::move(part));
  }
  whole.size += element.size;
}

record_layout lanes_layout(std::int64_t count, const record_part& lane) {
  record_layout made;
  append_array(made, "", std::span(&count, count == 1 ? 0 : 1), {{lane}, lane.size});
  return made;
}

record_layout layout_of(const module::value_type& type) {
  record_layout made;
  if (type.members.empty()) made = lanes_layout(type.stored_lanes(), {"", 0, kind_letter(type), type.lane_size()});
  if (type.lanes < type.stored_lanes()) made.parts.back().is_spare = true;
  for (const module::member& part : type.members) {
    made.size = part.offset;
    append_array(made, "." + part.name, part.sizes, layout_of(part.type));
  }
  made.size = type.size;
  return made;
}

/// Reads the Python literal `[(name, type or list, shape), ...]`.
class field_parser {
 public:
  field_parser(std::string_view text, std::int64_t most_bytes) : rest_(text), most_bytes_(most_bytes) {}

  std::optional<record_layout> type(int depth) {
    constexpr int deepest = 32;
    if (!take('[')) return plain_type();
    record_layout whole;
    while (!take(']')) {
      if (depth == deepest || !add_field(whole, depth)) return std::nullopt;
      take(',');
    }
    return whole;
  }

 private:
  bool take(char wanted) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::optional<std::string_view> text() {
    const char quote = take('\'') ? '\'' : take('"') ? '"' : '\0';
    std::size_t end = 0;
    while (end < rest_.size() && rest_[end] != quote) end += rest_[end] == '\\' ? 2 : 1;
    if (quote == '\0' || end >= rest_.size()) return std::nullopt;
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  std::optional<std::int64_t> number(std::string_view& from) const {
    std::int64_t value = 0;
    const auto [end, problem] = std::from_chars(from.data(), from.data() + from.size(), value);
    from.remove_prefix(end - from.data());
    return problem == std::errc() && value >= 0 && value <= most_bytes_ ? std::optional(value) : std::nullopt;
  }

  /// Such as '<f4'. A complex number is two reals, and text is bytes.
  std::optional<record_layout> plain_type() {
    const std::string_view code = text().value_or("");
    std::string_view digits = code.substr(std::min<std::size_t>(2, code.size()));
    const std::optional<std::int64_t> size = number(digits);
    if (!size) return std::nullopt;
    const bool is_swapped = code[0] == '>';
    switch (code[1]) {
      case 'c': return lanes_layout(2, {"", 0, 'f', *size / 2, is_swapped});
      case 'U': return lanes_layout(*size, {"", 0, 'u', 4, is_swapped});
      case 'S':
      case 'V': return lanes_layout(*size, {"", 0, 'V', 1});
      case 'm':
      case 'M': return lanes_layout(1, {"", 0, 'i', *size, is_swapped});
      default: return lanes_layout(1, {"", 0, code[1], *size, is_swapped});
    }
  }

  bool add_field(record_layout& whole, int depth) {
    if (!take('(')) return false;
    const bool has_title = take('(');
    if (has_title && !(text() && take(','))) return false;
    const std::optional<std::string_view> name = text();
    if (!name || (has_title && !take(')')) || !take(',')) return false;
    std::optional<record_layout> element = type(depth + 1);
    if (!element) return false;
    std::vector<std::int64_t> sizes;
    auto work = std::max<std::int64_t>({element->size, std::ssize(element->parts), 1});
    if (take(',') && take('(')) {
      while (!take(')')) {
        const std::optional<std::int64_t> size = number(rest_);
        if (!size || *size > most_bytes_ / work) return false;
        work *= std::max<std::int64_t>(sizes.emplace_back(*size), 1);
        take(',');
      }
    }
    if (!take(')') || std::max(whole.size, std::ssize(whole.parts)) + work > most_bytes_) return false;
    if (name->empty()) element->parts.clear();  // padding
    append_array(whole, fmt::format(".{}", *name), sizes, *element);
    return true;
  }

  std::string_view rest_;
  std::int64_t most_bytes_;
};

/// For each of a struct's parts, the part of the file's record that it takes.
using pairing = std::vector<std::pair<const record_part*, const record_part*>>;

/// Whether the bits mean the same number, but for an integer's top one.
bool is_alike(const record_part& member, const record_part& field) {
  const auto is_whole = [](char kind) { return std::string_view("biuV").find(kind) != std::string_view::npos; };
  return member.size == field.size && (member.kind == field.kind || (is_whole(member.kind) && is_whole(field.kind)));
}

/// The path without its last indices.
std::string_view field_of(const record_part& part) {
  return std::string_view(part.path).substr(0, part.path.find('[', part.path.rfind('.')));
}

std::string_view shown(const record_part& part) { return std::string_view(part.path).substr(1); }

/// Nothing if a member has no field of its name and shape. Fields with other names are left out.
std::optional<pairing> pair_by_name(const record_layout& members, const record_layout& fields) {
  std::map<std::string_view, const record_part*> unused;
  for (const record_part& field : fields.parts) unused[field.path] = &field;
  pairing pairs;
  std::set<std::string_view> names;
  for (const record_part& member : members.parts) {
    const auto found = unused.extract(member.path);
    if (member.is_spare && !found) continue;
    if (!found || member.kind == 'V') return std::nullopt;
    pairs.emplace_back(&member, found.mapped());
    names.insert(field_of(member));
  }
  const bool has_longer_array =
      std::ranges::any_of(unused, [&](const auto& each) { return names.contains(field_of(*each.second)); });
  return has_longer_array ? std::nullopt : std::optional(pairs);
}

pairing pair_by_place(const record_layout& members, const record_layout& fields) {
  if (fields.size != members.size)
    throw argument_error(fmt::format("they have other fields, and {} bytes for its {}", fields.size, members.size));
  std::map<std::string_view, std::int64_t> starts;
  std::map<std::int64_t, const record_part*> by_offset;
  for (const record_part& field : fields.parts) {
    starts.emplace(field_of(field), field.offset);
    by_offset[field.offset] = &field;
  }
  pairing pairs;
  for (const record_part& member : members.parts) {
    if (const auto named = starts.extract(field_of(member)); named && named.mapped() != member.offset)
      throw argument_error(fmt::format("they have other fields, and '{}' lies elsewhere", shown(member)));
    const auto found = by_offset.lower_bound(member.offset);
    if (member.kind == 'V') {
      // A union or a bit field, whose bytes pass as they are.
      if (std::any_of(found, by_offset.lower_bound(member.offset + member.size),
                      [](const auto& each) { return each.second->is_swapped; }))
        throw argument_error("they are big-endian");
    } else if (!member.is_spare) {
      if (found == by_offset.end() || found->first != member.offset)
        throw argument_error(fmt::format("they have no field for '{}'", shown(member)));
      pairs.emplace_back(&member, found->second);
    }
  }
  return pairs;
}

}  // namespace

char kind_letter(const module::value_type& type) {
  switch (type.kind) {
    case value_kind::boolean: return 'b';
    case value_kind::signed_integer: return 'i';
    case value_kind::real: return 'f';
    case value_kind::record: return 'V';
    default: return 'u';
  }
}

std::optional<record_layout> parse_records(std::string_view text, const module::value_type& wanted) {
  constexpr std::int64_t most_extra_bytes = 1 << 14;
  return field_parser(text, wanted.size + most_extra_bytes).type(0);
}

std::vector<std::byte> to_structs(std::span<const std::byte> records, const record_layout& given,
                                  const module::value_type& wanted) {
  const record_layout members = layout_of(wanted);
  const std::optional<pairing> by_name = pair_by_name(members, given);
  const pairing pairs = by_name ? *by_name : pair_by_place(members, given);
  for (const auto& [member, field] : pairs) {
    if (is_alike(*member, *field)) continue;
    throw argument_error(fmt::format("'{}' is {}{} where '{}' is {}{}", shown(*field), field->kind, field->size,
                                     shown(*member), member->kind, member->size));
  }

  const std::size_t count = records.size() / given.size;
  std::vector<std::byte> structs(count * wanted.size);
  if (!by_name) std::ranges::copy(records, structs.begin());
  for (std::size_t k = 0; k < count; ++k) {
    for (const auto& [member, field] : pairs) {
      const std::span<std::byte> number(&structs[k * wanted.size + member->offset], member->size);
      std::ranges::copy(records.subspan(k * given.size + field->offset, field->size), number.begin());
      if (field->is_swapped) std::ranges::reverse(number);
      if (member->kind != field->kind && field->kind != 'V' && number.back() >= std::byte{0x80})
        throw argument_error(fmt::format("'{}' of record {} does not fit '{}'", shown(*field), k, shown(*member)));
    }
  }
  return structs;
}

}  // namespace ferry::cli
