#include "module/module.hpp"

#include <nlohmann/json.hpp>
#include <stdexcept>

#include <set>
#include "module/most_steps.hpp"
#include "module/shared_json.hpp"
#include "module/validate.hpp"

namespace ferry::detail {

NLOHMANN_JSON_SERIALIZE_ENUM(loop_kind, {{loop_kind::for_each, "for_each"},
                                         {loop_kind::reduction, "reduction"},
                                         {loop_kind::groups, "groups"},
                                         {loop_kind::scan, "scan"},
                                         {loop_kind::merge_sort, "merge_sort"},
                                         {loop_kind::radix_sort, "radix_sort"},
                                         {loop_kind::merge_walk, "merge_walk"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(scan_settings, value_size, payload_size, alignment, has_flags, needs_before, packs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(sort_settings, key_size, key_alignment, value_size, value_alignment, is_signed,
                                   is_real, descending)

}  // namespace ferry::detail

namespace ferry::module {

using nlohmann::json;

NLOHMANN_JSON_SERIALIZE_ENUM(operation, {{operation::unknown, "unknown"},
                                         {operation::constant, "constant"},
                                         {operation::index, "index"},
                                         {operation::scalar, "scalar"},
                                         {operation::counter, "counter"},
                                         {operation::add, "add"},
                                         {operation::multiply, "mul"},
                                         {operation::unsigned_divide, "udiv"},
                                         {operation::signed_divide, "sdiv"},
                                         {operation::unsigned_remainder, "urem"},
                                         {operation::signed_remainder, "srem"},
                                         {operation::signed_shift_right, "ashr"},
                                         {operation::power_of_two, "pow2"},
                                         {operation::bit_and, "and"},
                                         {operation::bit_or, "or"},
                                         {operation::bit_xor, "xor"},
                                         {operation::signed_min, "smin"},
                                         {operation::signed_max, "smax"},
                                         {operation::unsigned_min, "umin"},
                                         {operation::unsigned_max, "umax"},
                                         {operation::zero_extend, "zext"},
                                         {operation::resize, "resize"},
                                         {operation::equal, "eq"},
                                         {operation::signed_less, "slt"},
                                         {operation::unsigned_less, "ult"},
                                         {operation::select, "select"}})
NLOHMANN_JSON_SERIALIZE_ENUM(source_kind, {{source_kind::root, "root"},
                                           {source_kind::global, "global"},
                                           {source_kind::pointer, "pointer"},
                                           {source_kind::linked, "linked"},
                                           {source_kind::segments, "segments"}})
NLOHMANN_JSON_SERIALIZE_ENUM(link_kind, {{link_kind::pointer, "pointer"},
                                         {link_kind::same, "same"},
                                         {link_kind::virtual_base, "virtual_base"}})
NLOHMANN_JSON_SERIALIZE_ENUM(scalar_kind, {{scalar_kind::field, "field"},
                                           {scalar_kind::address, "address"},
                                           {scalar_kind::extent, "extent"},
                                           {scalar_kind::distance, "distance"}})
NLOHMANN_JSON_SERIALIZE_ENUM(role, {{role::may_write, "may_write"}, {role::read, "read"}})

// A node is an array, as there are many: operation, width, value, then the operands that it has.
inline void to_json(json& out, const node& at) {
  out = json::array({at.op, at.width, at.value});
  for (const int operand : at.operands) {
    if (operand != none) out.push_back(operand);
  }
}

constexpr const char* damaged = "its device code is damaged; rebuild the program";

inline void from_json(const json& in, node& at) {
  if (in.size() > 3 + at.operands.size()) throw std::runtime_error(damaged);
  at = {in.at(0), in.at(1), in.at(2)};
  for (std::size_t k = 3; k < in.size(); ++k) at.operands.at(k - 3) = in[k];
}

// So is a statement, with its members in their order.
template <class Statement>
auto members_of(Statement& at) {
  return std::tie(at.kind, at.type, at.text, at.operands, at.guard, at.number, at.steps, at.folds_as, at.total_operands,
                  at.orders, at.body);
}

inline void to_json(json& out, const statement& at) {
  out = std::apply([](const auto&... each) { return json::array({json(each)...}); }, members_of(at));
}

inline void from_json(const json& in, statement& at) {
  std::size_t place = 0;
  std::apply([&](auto&... each) { (in.at(place++).get_to(each), ...); }, members_of(at));
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(byte_range, begin, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(source, name, kind, parent, offset, shift, flags, extent, extent_offset, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(offset_set, low, high, stride, phase)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(pointee, source, reach)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(link, kind, source, from, at, to, vtable, vtable_place, starts_vector)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(scalar, kind, source, offset, size, read_after_write, may_be_absent, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(update, number, kind)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(stored_value, made, reads_written_data, nodes, inputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(access, name, site, reads, writes, size, nodes, offset, condition,
                                   condition_is_complete, member, member_site, element_size, trips_are_exact,
                                   index_source, stores_no_pointer, is_in_iteration, is_atomic, is_decisive,
                                   decisive_if, part_of, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(buffer, source, use, accesses, alignment, is_alternative)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(race, dimension, site, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(local_array, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(failure, site, reason, check, ending)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(inner_loop, parent, steps, trips, blocks, labels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(hook_text, preamble, functions, needs, loops, tables, has_back_edges,
                                   has_barrier_statements, may_leave_own_arrays)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(nest_loop, parent, site, is_counted, counter, condition)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(nest_access, buffer, site, size, reads, writes, is_atomic, updates_as, may_reorder,
                                   offset, condition)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(index_part, statement, node)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(nest, statements, obstacle, loops, accesses, index_parts, unwritten_buffers, tables,
                                   nodes, homes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(module, kind, hooks, atomic_hooks, atomic_host_code, serial_updates, nest, steps,
                                   private_bytes, has_barriers, index_bits, rank, value_size, value_alignment, commutes,
                                   is_light, recurses, fp64_site, sources, scalars, buffers, pointees, links,
                                   changes_links, races, has_free_order, may_divide_by_zero, failures, sites,
                                   rounds_as_host, local_arrays, scan, sort, prints, texts)

std::vector<int> scalars_in_accesses(const module& code) {
  std::set<int> found;
  for (const buffer& each : code.buffers) {
    for (const access& at : each.accesses) {
      for (const node& leaf : at.nodes) {
        if (leaf.op == operation::scalar) found.insert(static_cast<int>(leaf.value));
      }
    }
  }
  return {found.begin(), found.end()};
}

std::string serialize(const module& code) {
  json out = code;
  out["format"] = format_version;
  out[most_steps_key] = most_steps_of(code);
  return out.dump(-1, ' ', false, json::error_handler_t::replace);  // a path need not be UTF-8
}

module parse(std::string_view text) {
  try {
    const json in = json::parse(text);
    const int format = in.at("format");
    if (format != format_version) {
      throw std::runtime_error("its device code has format " + std::to_string(format) + ", and this libferry reads " +
                               std::to_string(format_version) + "; rebuild the program with the Ferry that runs it");
    }
    module code = in.get<module>();
    if (!is_consistent(code)) throw std::runtime_error(damaged);
    return code;
  } catch (const json::exception& problem) {
    throw std::runtime_error(std::string(damaged) + " (" + problem.what() + ")");
  }
}

}  // namespace ferry::module
