#include "module/validate.hpp"

#include <algorithm>
#include <utility>

namespace ferry::module {
namespace {

bool is_below(std::int64_t number, std::size_t count) { return number >= 0 && std::cmp_less(number, count); }
bool is_none_or_below(std::int64_t number, std::size_t count) { return number == none || is_below(number, count); }

std::size_t operands_of(operation op) {
  switch (op) {
    case operation::constant:
    case operation::index:
    case operation::scalar:
    case operation::unknown: return 0;
    case operation::counter:
    case operation::power_of_two:
    case operation::resize:
    case operation::zero_extend: return 1;
    case operation::select: return 3;
    default: return 2;
  }
}

bool is_sound(const module& code, const expression& nodes) {
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    const auto& [op, width, value, operands] = nodes[k];
    const std::size_t count = is_fixed_pointer(nodes[k]) ? 2 : operands_of(op);
    if (width < 1 || width > 64 || (op == operation::index && !is_below(value, 3)) ||
        (op == operation::scalar && !is_below(value, code.scalars.size())))
      return false;
    for (std::size_t place = 0; place < operands.size(); ++place) {
      if (place < count ? !is_below(operands[place], k) : operands[place] != none) return false;
    }
  }
  return true;
}

bool is_sound(const module& code, const access& at) {
  return is_sound(code, at.nodes) && is_sound(code, at.value.nodes) && at.part_of.number >= none &&
         std::ranges::all_of(at.value.inputs, [&](int input) { return is_below(input, at.value.nodes.size()); }) &&
         is_below(at.offset, at.nodes.size()) && is_none_or_below(at.condition, at.nodes.size()) &&
         is_none_or_below(at.decisive_if, at.nodes.size()) && is_below(at.site, code.sites.size()) && at.size >= 0;
}

bool is_sound(const module& code, const hook_text& hooks) {
  for (std::size_t k = 0; k < hooks.loops.size(); ++k) {
    const inner_loop& each = hooks.loops[k];
    if (!is_none_or_below(each.parent, k) || !is_sound(code, each.trips)) return false;
    if (each.blocks.empty()) continue;
    if (each.labels.empty() || each.blocks.begin < 0 || std::cmp_greater(each.blocks.end, hooks.functions.size()))
      return false;
  }
  return true;
}

std::size_t operands_of(statement_kind kind) {
  switch (kind) {
    case statement_kind::negation:
    case statement_kind::access:
    case statement_kind::result: return 1;
    case statement_kind::both:
    case statement_kind::either:
    case statement_kind::division:
    case statement_kind::carried: return 2;
    case statement_kind::induction:
    case statement_kind::select: return 3;
    default: return 0;
  }
}

bool is_sound(const module& code, const statement& at) {
  const nest& tree = code.nest;
  const auto are_statements = [&](const std::vector<int>& some) {
    return std::ranges::all_of(some, [&](int each) { return each > 0 && is_below(each, tree.statements.size()); });
  };
  if (at.kind > statement_kind::result || at.type > register_kind::f64 || at.operands.size() < operands_of(at.kind) ||
      !are_statements(at.operands) || !are_statements(at.guard) || !are_statements(at.body))
    return false;
  switch (at.kind) {
    case statement_kind::scalar: return is_below(at.number, code.scalars.size());
    case statement_kind::index: return is_below(at.number, code.rank);
    case statement_kind::access: return is_below(at.number, tree.accesses.size());
    case statement_kind::loop:
      return &at == tree.statements.data() || (is_below(at.number, tree.loops.size()) && !at.operands.empty());
    default: return at.body.empty();
  }
}

bool has_sound_nest(const module& code) {
  using std::ranges::all_of;
  const nest& tree = code.nest;
  const auto are_nodes = [&](int node, int condition) {
    return is_below(node, tree.nodes.size()) && is_none_or_below(condition, tree.nodes.size());
  };
  for (std::size_t k = 0; k < tree.loops.size(); ++k) {
    const nest_loop& each = tree.loops[k];
    if (!is_none_or_below(each.parent, k) || !is_below(each.site, code.sites.size()) ||
        !are_nodes(each.counter, each.condition))
      return false;
  }
  std::vector<int> owners(tree.statements.size());
  for (const statement& each : tree.statements) {
    if (!is_sound(code, each) || !all_of(each.body, [&](int inner) { return ++owners[inner] == 1; })) return false;
  }
  const auto is_sound_access = [&](const nest_access& each) {
    return is_none_or_below(each.buffer, code.buffers.size()) && is_below(each.site, code.sites.size()) &&
           is_below(each.size - 1, 8) && are_nodes(each.offset, each.condition);
  };
  const auto is_sound_part = [&](const index_part& each) {
    return is_below(each.statement, tree.statements.size()) && are_nodes(each.node, none);
  };
  const auto is_home = [&](int loop) { return loop == nest::anywhere || is_none_or_below(loop, tree.loops.size()); };
  return tree.loops.size() <= nest::most_loops && is_sound(code, tree.nodes) &&
         tree.homes.size() == tree.nodes.size() && all_of(tree.homes, is_home) &&
         all_of(tree.accesses, is_sound_access) && all_of(tree.index_parts, is_sound_part) &&
         all_of(tree.unwritten_buffers, [&](int each) { return is_below(each, code.buffers.size()); });
}

bool has_sound_links(const module& code) {
  const auto is_sound_pointee = [&](const pointee& each) {
    return is_below(each.source, code.sources.size()) && code.sources[each.source].kind == source_kind::linked;
  };
  const auto is_sound_link = [&](const link& each) {
    return (each.source != none ? is_below(each.source, code.sources.size())
                                : is_below(each.from, code.pointees.size())) &&
           is_below(each.to, code.pointees.size()) && is_none_or_below(each.vtable, code.sources.size()) &&
           each.at.stride >= 0;
  };
  return std::ranges::all_of(code.pointees, is_sound_pointee) && std::ranges::all_of(code.links, is_sound_link);
}

}  // namespace

bool is_consistent(const module& code) {
  using std::ranges::all_of;
  for (std::size_t k = 0; k < code.sources.size(); ++k) {
    const source& each = code.sources[k];
    if (each.kind == source_kind::pointer && !is_below(each.parent, k)) return false;
  }
  if (!is_sound(code, code.hooks) || !is_sound(code, code.atomic_hooks)) return false;
  const auto is_sound_buffer = [&](const buffer& each) {
    return is_below(each.source, code.sources.size()) && each.alignment > 0 &&
           all_of(each.accesses, [&](const access& at) { return is_sound(code, at); });
  };
  const auto is_sound_race = [&](const race& each) {
    return is_below(each.dimension, 3) && is_below(each.site, code.sites.size());
  };
  return is_below(code.rank - 1, 3) && all_of(code.buffers, is_sound_buffer) && all_of(code.races, is_sound_race) &&
         all_of(code.scalars,
                [&](const scalar& each) {
                  return is_below(each.source, code.sources.size()) && is_below(each.size, 9);
                }) &&
         all_of(code.failures, [&](const failure& each) { return is_below(each.site, code.sites.size()); }) &&
         is_none_or_below(code.fp64_site, code.sites.size()) &&
         (code.kind != loop_kind::reduction || code.value_size > 0) && has_sound_nest(code) && has_sound_links(code);
}

}  // namespace ferry::module
