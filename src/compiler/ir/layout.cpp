#include "compiler/ir/layout.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include "module/shared_json.hpp"

namespace ferry::compiler {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(field, name, offset, type, flag)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(type, kind, size, holds_pointers, fields, element, count, shift, data_offset, extent,
                                   extent_offset, undefined)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(loop_description, types, root, globals, library_files, records, contraction,
                                   literal_bounds, is_offered, call_site, partial_results)

std::string serialize(const loop_description& description) {
  return nlohmann::json(description).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

loop_description parse_description(std::string_view text) { return nlohmann::json::parse(text); }

void append(loop_description& description, const loop_description& other) {
  const auto moved = [first = static_cast<int>(description.types.size())](int number) {
    return number == none ? none : first + number;
  };
  for (type each : other.types) {
    each.element = moved(each.element);
    for (field& member : each.fields) member.type = moved(member.type);
    description.types.push_back(std::move(each));
  }
  const auto agree = [&](int first, int second) {
    if (first == none || second == none) return false;
    const auto shape = [](const field& member) { return std::tie(member.name, member.offset); };
    const type& left = description.types[first];
    const type& right = description.types[second];
    return left.size == right.size && std::ranges::equal(left.fields, right.fields, {}, shape, shape);
  };
  for (const auto names : {&loop_description::globals, &loop_description::records}) {
    for (const auto& [name, number] : other.*names) {
      const auto [known, is_new] = (description.*names).emplace(name, moved(number));
      if (!is_new && !agree(known->second, moved(number))) known->second = none;
    }
  }
  for (const std::string& file : other.library_files) {
    if (std::ranges::count(description.library_files, file) == 0) description.library_files.push_back(file);
  }
}

void complete_records(loop_description& description) {
  for (type& each : description.types) {
    const auto known = description.records.find(each.undefined);
    if (known != description.records.end() && known->second != none) each = description.types[known->second];
  }
}

std::string global_key(std::string_view mangled) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  std::string key;
  for (std::size_t k = 0; k < mangled.size(); ++k) {
    if (!mangled.substr(k).starts_with("$_")) {
      key += mangled[k];
      continue;
    }
    while (!key.empty() && is_digit(key.back())) key.pop_back();
    for (++k; k + 1 < mangled.size() && is_digit(mangled[k + 1]);) ++k;
  }
  return key;
}

namespace {

template <class Stop>
place descend(const loop_description& description, int object, std::int64_t offset, Stop stop) {
  if (object == none || offset < 0 || offset >= description.types[object].size) return {};
  place at{&description.types[object]};
  while (!stop(*at.found)) {
    if (at.found->kind == type_kind::array) {
      at.found = &description.types[at.found->element];
      const std::int64_t index = (offset - at.begin) / at.found->size;
      at.begin += index * at.found->size;
      at.path += "[" + std::to_string(index) + "]";
    } else if (at.found->kind == type_kind::record) {
      // The last one, since a field may lie in the tail padding of the one before.
      const auto& fields = at.found->fields;
      const auto next = std::find_if(fields.rbegin(), fields.rend(), [&](const field& member) {
        const std::int64_t inside = offset - at.begin - member.offset;
        return inside >= 0 && inside < description.types[member.type].size;
      });
      if (next == fields.rend()) return {};
      if (next->flag != none) at.flags.push_back(at.begin + next->flag);
      if (!next->name.empty()) at.path += "." + next->name;
      at.begin += next->offset;
      at.found = &description.types[next->type];
    } else {
      break;
    }
  }
  return at;
}

void add_pointer_fields(const loop_description& description, int object, std::int64_t begin,
                        std::vector<byte_range>& ranges) {
  const type& at = description.types[object];
  if (!at.holds_pointers) return;
  if (at.kind == type_kind::record) {
    for (const field& member : at.fields) add_pointer_fields(description, member.type, begin + member.offset, ranges);
  } else if (at.kind == type_kind::array && at.count <= most_alternatives) {
    const std::int64_t step = description.types[at.element].size;
    for (std::int64_t k = 0; k < at.count; ++k) add_pointer_fields(description, at.element, begin + k * step, ranges);
  } else {
    ranges.push_back({begin, begin + at.size});
  }
}

}  // namespace

place part_at(const loop_description& description, int object, std::int64_t offset) {
  return descend(description, object, offset,
                 [](const type& at) { return at.kind == type_kind::array && !at.holds_pointers; });
}

std::optional<place> array_at(const loop_description& description, int object, std::int64_t offset) {
  const auto is_array = [](const type& at) { return at.kind == type_kind::array; };
  place at = descend(description, object, offset, is_array);
  if (at.found == nullptr || !is_array(*at.found)) return std::nullopt;
  return at;
}

std::vector<byte_range> pointer_fields(const loop_description& description, int object) {
  std::vector<byte_range> ranges;
  if (object != none) add_pointer_fields(description, object, 0, ranges);
  return ranges;
}

}  // namespace ferry::compiler
