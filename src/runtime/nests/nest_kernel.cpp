#include "runtime/nests/nest_kernel.hpp"

#include "runtime/nests/launch_values.hpp"
#include "runtime/nests/team_writer.hpp"
#include "runtime/nests/tile_writer.hpp"

namespace ferry::embedded {
extern const std::string_view nest_prelude;
}

namespace ferry::runtime::nests {
namespace {

using module::register_kind;
using module::update_kind;

std::vector<int> grid_order(const schedule& plan) {
  std::vector<int> order = plan.order;
  std::erase(order, plan.lanes());
  return order;
}

class kernel_writer {
 public:
  kernel_writer(const schedule& plan, const device_info& device)
      : plan_(plan), tree_(plan.tree), order_(grid_order(plan)), has_shuffles_(device.features.has_shuffles) {}

  std::string write() {
    out_.line("FERRY_LOCAL_ARRAY uint ballot;");
    out_.line("FERRY_ENTER();");
    out_.line("const uint item = FERRY_LOCAL_ID(0);");
    for (const int k : order_) {
      out_.line("const uint tiles{0} = ({1} + {2} + {3} - 1) / {3};", k, launch_values::size(k), shift_of(k),
                plan_.dimensions[k].tile());
    }
    if (plan_.most_groups == 0) {
      write_tile("FERRY_GROUP_ID(0)");
    } else {
      write_with_private_copies();
    }
    // Copies in registers are worth their cost only while two groups still fit a compute unit.
    const bool is_crowded = plan_.group() == 1024 || (plan_.strip > 0 && plan_.group() == 256);
    return fmt::format(
        "#define HAS_SHUFFLES {:d}\n{}{}FERRY_KERNEL FERRY_GROUP_OF({}, {}) void nest(FERRY_KERNEL_PARAMETERS) "
        "{{\n{}}}\n",
        has_shuffles_, embedded::nest_prelude, macros_, plan_.group(), is_crowded ? 2 : 0, out_.finish());
  }

  std::size_t local_bytes() const { return out_.local_bytes(); }

 private:
  std::string shift_of(int dimension) const {
    return plan_.aligned_access != none && dimension == order_.front() ? launch_values::shift() : "0";
  }

  /// Defines the bases of an item, or with `of_team` those of a team, by its number in the group.
  void write_bases(const std::string& number, bool of_team) {
    unsigned faster = 1;
    for (const int k : of_team ? order_ : plan_.order) {
      const dimension& own = plan_.dimensions[k];
      out_.line("const int base{} = {}(int)({} / {}u % {}u * {}u);", k,
                own.is_lanes ? "" : fmt::format("origin{} + ", k), number, faster, own.items, own.run);
      faster *= own.items;
    }
  }

  void write_tile(const std::string& first_group_number) {
    const bool is_flat = plan_.has_flat_grid;
    out_.line("uint rest = {};", is_flat ? first_group_number : "FERRY_GROUP_ID(2)");
    for (std::size_t place = 0; place < order_.size(); ++place) {
      const int k = order_[place];
      const bool is_of_grid = !is_flat && place < 2;
      const bool is_last = place + 1 == order_.size();
      const std::string tile = is_of_grid ? fmt::format("FERRY_GROUP_ID({})", place)
                               : is_last  ? "rest"
                                          : fmt::format("rest % tiles{}", k);
      out_.line("const int origin{} = (int)({} * {}u - {});", k, tile, plan_.dimensions[k].tile(), shift_of(k));
      if (!is_of_grid && !is_last) out_.line("rest /= tiles{};", k);
    }
    write_bases("item", false);
    if (plan_.lanes() != none) return write_teams();
    if (plan_.stages.empty()) return write_copies();
    if (plan_.strip == 0) return tile_writer(plan_, out_).write_iteration();
    const std::vector<int> early = plan_.early_bounds();
    out_.line("VOTE(is_at_edge, !({}));", body_writer(plan_, out_).test_early(early));
    out_.block("if (!is_at_edge)", [&] { tile_writer(plan_, out_, early).write_iteration(); });
    out_.reuse_scratch();
    out_.block("else", [&] { tile_writer(plan_, out_).write_iteration(); });
  }

  /// An item whose copies all lie inside takes them together, with no tests between. Any other takes them one by one.
  void write_copies() {
    const std::vector<int> early = plan_.early_bounds();
    if (plan_.copied() == 0) return body_writer(plan_, out_).write_iteration();
    const std::string are_inside = body_writer(plan_, out_).test_early(early);
    out_.block(fmt::format("if ({})", are_inside), [&] { body_writer(plan_, out_, early).write_iteration(); });
    schedule single = plan_;
    unsigned copies = 1;
    for (dimension& each : single.dimensions) copies *= std::exchange(each.copies, 1);
    out_.block("else", [&] {
      for (const int k : order_) out_.line("const int first{0} = base{0};", k);
      out_.line("#pragma unroll 1");
      out_.block(fmt::format("for (int copy = 0; copy < {}; ++copy)", copies), [&] {
        unsigned faster = 1;
        for (const int k : order_) {
          const dimension& own = plan_.dimensions[k];
          out_.line("const int copy{0} = copy / {1} % {2}, base{0} = first{0} + copy{0} / {3} * {4} + copy{0} % {3};",
                    k, faster, own.copies, own.run, own.items * own.run);
          faster *= own.copies;
        }
        body_writer(single, out_).write_iteration();
      });
    });
  }

  void write_teams() {
    const unsigned lanes = plan_.dimensions.back().items;
    const unsigned teams = plan_.group() / lanes;
    const bool are_lanes_fastest = plan_.order.front() == plan_.lanes();
    out_.line("const uint team = item {} {}u;", are_lanes_fastest ? '/' : '%', are_lanes_fastest ? lanes : teams);
    if (plan_.uneven_loop == none) return team_writer(plan_, out_, has_shuffles_).write_iteration();

    const statement& loop = tree_[plan_.uneven_loop];
    const std::vector<bool> is_needed = tree_.needed_to_count(plan_.uneven_loop);
    std::vector<int> needed = tree_[root].body;
    std::erase_if(needed, [&](int each) { return !is_needed[each]; });
    out_.line("bool is_long = false;");
    out_.block("", [&] {
      body_writer early(plan_, out_);
      early.write(needed);
      out_.line_if(early.condition(loop.guard),
                   fmt::format("is_long = {} > {};", early.name(loop.operands[0]), plan_.long_trips));
    });
    out_.block("", [&] { team_writer(plan_, out_, has_shuffles_).write_iteration("!is_long"); });

    // Long strips hide the steps of a sum in order. Otherwise their registers would only slow the short rows.
    const bool has_order = plan_.team_loop_for(plan_.uneven_loop)->is_in_order;
    const unsigned copies = has_order ? std::max(plan_.dimensions.back().copies, 4U) : 4;
    schedule whole = plan_;
    whole.has_whole_strips = true;
    for (dimension& each : whole.dimensions) each.items = 1;
    whole.dimensions.back() = {
        .loops = plan_.dimensions.back().loops, .is_lanes = true, .items = plan_.group(), .copies = copies};
    std::ranges::rotate(whole.order, std::ranges::find(whole.order, whole.lanes()));
    const std::string has_waited = out_.local_array(register_kind::u32, teams);
    out_.line("if (base{} == 0) {}[team] = is_long;", plan_.lanes(), has_waited);
    out_.line("VOTE(has_long, is_long);");
    out_.line("#pragma unroll 1");
    out_.block(fmt::format("for (uint turn = 0; has_long && turn < {}; ++turn)", teams), [&] {
      out_.block(fmt::format("if ({}[turn] != 0)", has_waited), [&] {
        write_bases("turn", true);
        out_.line("const int base{} = (int)item;", plan_.lanes());
        out_.line("const uint team = 0;");
        team_writer(whole, out_, has_shuffles_).write_iteration();
      });
    });
  }

  /// Each group takes many tiles, so that clearing and adding up its copies costs little beside them.
  void write_with_private_copies() {
    std::vector<std::function<void()>> flushes;
    for (const auto& [buffer, bytes] : plan_.private_copies) {
      const std::vector<int> all = tree_.inside(root, statement_kind::access);
      const int update = *std::ranges::find_if(
          all, [&](int each) { return plan_.goes_to_private_copy(each) && tree_.access(each).buffer == buffer; });
      const register_kind type = tree_[update].type;
      const update_kind kind = tree_.access(update).updates_as;
      const std::size_t start = out_.take_scratch(bytes);
      const bool is_real = type >= register_kind::f32;
      const std::size_t bits = 8 * size_of(type);
      const std::string place = fmt::format("&SCRATCH(volatile ferry_u{}, {} + (int)(offset))", bits, start);
      const char* operation = kind == update_kind::add       ? "add"
                              : kind == update_kind::bit_and ? "and"
                              : kind == update_kind::bit_or  ? "or"
                                                             : "xor";
      macros_ += fmt::format("#define UPDATE_COPY_{}(offset, term) {}\n", buffer,
                             is_real ? fmt::format("ADD_LOCAL({}, {}, {}, {}, term)", type_name(type),
                                                   bits == 32 ? "uint" : "ulong", bits, place)
                                     : fmt::format("ferry_atomic_{}_u{}({}, term)", operation, bits, place));
      const std::string identity = is_real ? "-0.0f" : kind == update_kind::bit_and ? "-1" : "0";
      const std::string element = scratch_at(type, fmt::format("{} + offset", start));
      const std::string each_element = fmt::format("for (uint offset = item * {0}; offset < {1}; offset += {2} * {0})",
                                                   size_of(type), bytes, plan_.group());
      out_.line("{} {} = {};", each_element, element, identity);
      flushes.emplace_back([=, this] {
        out_.block(each_element, [&] {
          statement flush = tree_[update];
          flush.operands = {0, 1};
          out_.line("{} total = {};", type_name(type), element);
          // By its bits, since a sum of positive zeros still changes a negative one.
          const std::string is_touched = is_real ? fmt::format("as_{0}(total) != as_{0}(({1}){2})",
                                                               bits == 32 ? "uint" : "ulong", type_name(type), identity)
                                                 : "total != " + identity;
          out_.line_if(is_touched,
                       filled_in(flush, "total", [](int operand) { return operand == 0 ? "offset" : "total"; }));
        });
      });
    }
    out_.line("FERRY_BARRIER();");
    std::string tiles = "1";
    for (const int k : order_) tiles += fmt::format(" * tiles{}", k);
    out_.block(fmt::format("for (uint tile = FERRY_GROUP_ID(0); tile < {}; tile += {})", tiles, plan_.most_groups),
               [&] { write_tile("tile"); });
    out_.line("FERRY_BARRIER();");
    for (const auto& flush : flushes) flush();
  }

  const schedule& plan_;
  const nest_tree& tree_;
  const std::vector<int> order_;
  const bool has_shuffles_;
  kernel_text out_;
  std::string macros_;
};

}  // namespace

std::optional<skeleton> write_kernel(const schedule& plan, const device_info& device) {
  kernel_writer writer(plan, device);
  std::string text = plan.tree.tables() + writer.write();
  constexpr std::size_t drivers_own = 64;
  if (writer.local_bytes() + drivers_own > device.local_memory) return std::nullopt;
  return skeleton{.kernels = {"nest"},
                  .text = std::move(text),
                  .has_own_body = true,
                  .orders_stores = !plan.tree.inside(root, statement_kind::barrier).empty()};
}

nest_grid::nest_grid(const schedule& plan, const nest_facts& facts)
    : group_(plan.group()), most_groups_(plan.most_groups), is_flat_(plan.has_flat_grid) {
  for (const int k : grid_order(plan)) {
    const int axis = plan.dimensions[k].axis;
    sides_.push_back({k, plan.size_of(k, facts), plan.dimensions[k].tile(),
                      axis != none ? std::optional(facts.axes()[axis]) : std::nullopt});
  }
  if (plan.aligned_access == none) return;
  aligned_buffer_ = plan.tree.access(plan.aligned_access).buffer;
  aligned_offset_ = facts.first_offset(plan.tree[plan.aligned_access].number);
  aligned_stride_ = plan.stride_of(plan.aligned_access, sides_.front().number, facts);
}

std::array<double, 3> nest_grid::groups_at_most() const {
  std::array<double, 3> groups{1, 1, 1};
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    const std::uint64_t tiles = (sides_[k].size + sides_[k].tile - 1) / sides_[k].tile;
    groups[std::min<std::size_t>(k, 2)] *= static_cast<double>(tiles);
  }
  return groups;
}

double nest_grid::groups() const {
  const auto [across, down, deep] = groups_at_most();
  return across * down * deep;
}

bool nest_grid::fits(bool is_flat) const {
  constexpr double most_down = 65535;
  // A shift may add a tile to each row.
  constexpr double most_across = 0x1p30 - 1;
  const auto [across, down, deep] = groups_at_most();
  return is_flat ? groups() <= most_across : across <= most_across && down <= most_down && deep <= most_down;
}

nest_grid::launch nest_grid::launch_for(const detail::index_box& box, std::int64_t address) const {
  launch_values values;
  for (std::size_t k = 0; k < box.rank; ++k) values.set_first(k, box.first[k]);
  values.set_iterations(box.size());
  const std::int64_t shift =
      aligned_stride_ > 0 ? ((address + aligned_offset_) & (cache_line - 1)) / aligned_stride_ : 0;
  values.set_shift(shift);

  launch_shape shape{.group = {group_, 1, 1}};
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    auto [number, size, tile, axis] = sides_[k];
    if (axis && axis->radix == 0) {
      const std::uint64_t first = box.first[axis->index];
      size = axis->weight == 1 ? box.count[axis->index]
                               : (first + box.count[axis->index] - 1) / axis->weight - first / axis->weight + 1;
      if (axis->weight > 1) values.set_first_of_highest_digit(first / axis->weight);
    }
    values.set_size(number, size);
    shape.groups[is_flat_ ? 0 : std::min<std::size_t>(k, 2)] *= (size + (k == 0 ? shift : 0) + tile - 1) / tile;
  }
  if (most_groups_ > 0) shape.groups[0] = std::min<std::uint64_t>(shape.groups[0], most_groups_);
  return {shape, values.values()};
}

}  // namespace ferry::runtime::nests
