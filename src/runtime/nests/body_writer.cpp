#include "runtime/nests/body_writer.hpp"

namespace ferry::runtime::nests {

using module::register_kind;

void kernel_text::line_if(const std::string& condition, std::string_view text) {
  if (condition != open_condition_) {
    if (!open_condition_.empty()) text_ += fmt::format("{:{}}}}\n", "", 2 * --depth_);
    if (!condition.empty()) text_ += fmt::format("{:{}}if ({}) {{\n", "", 2 * depth_++, condition);
    open_condition_ = condition;
  }
  if (!text.empty()) text_ += fmt::format("{:{}}{}\n", "", 2 * depth_, text);
}

void kernel_text::block(std::string_view head, const std::function<void()>& write) {
  line("{}{}{{", head, head.empty() ? "" : " ");
  ++depth_;
  write();
  line("");
  --depth_;
  line("}}");
}

std::string kernel_text::local_array(register_kind type, std::size_t count) {
  const std::string name = fmt::format("shared{}", array_bytes_);
  arrays_ += fmt::format("  FERRY_LOCAL_ARRAY {} {}[{}];\n", type_name(type), name, count);
  array_bytes_ += (size_of(type) * count + 7) / 8 * 8;
  return name;
}

std::size_t kernel_text::take_scratch(std::size_t bytes) {
  const std::size_t offset = std::exchange(scratch_taken_, scratch_taken_ + (bytes + 15) / 16 * 16);
  need_scratch(scratch_taken_);
  return offset;
}

std::string kernel_text::finish() {
  line("");
  return (scratch_bytes_ > 0 ? fmt::format("  FERRY_DEFINE_LOCAL(scratch, {});\n", scratch_bytes_) : "") + arrays_ +
         text_;
}

const char* type_name(register_kind type) {
  constexpr std::array names{"void", "uint", "ulong", "float", "double"};
  return names.at(static_cast<std::size_t>(type));
}

std::string scratch_at(register_kind type, std::string_view offset) {
  return fmt::format("SCRATCH(ferry_{}{}, {})", type >= register_kind::f32 ? 'f' : 'u', 8 * size_of(type), offset);
}

// Outside their loops the lanes have no copies.
body_writer::body_writer(const schedule& plan, kernel_text& out, std::vector<int> assumed)
    : plan_(plan),
      tree_(plan.tree),
      out_(out),
      fixed_(plan.lanes() != none ? 1U << plan.lanes() : 0),
      assumed_(std::move(assumed)),
      variances_(plan.variances(assumed_)),
      copied_(plan.copied()) {}

dimension_set body_writer::variance(int number) const {
  if (number == has_trip) return plan_.tiled();
  return number == is_wanted ? plan_.tiled() & ~copied_ : variances_[number];
}

std::string body_writer::suffix(dimension_set dimensions) const {
  std::string text;
  for (std::size_t k = 0; k < copy_.size(); ++k) {
    if ((dimensions & copied_ & 1U << k) != 0) text += fmt::format("_{}", copy_[k]);
  }
  return text;
}

std::string body_writer::name(int number) const {
  if (has(assumed_, number)) return "1u";
  if (number == is_wanted) return wanted_;
  if (number == has_trip)
    return fmt::format("(uint)base{} + {}u < in_strip", plan_.lanes(), copy_offset(plan_.lanes()));
  const statement& at = tree_[number];
  if (at.kind == statement_kind::scalar && plan_.constants.contains(at.number))
    return fmt::format("(({}){:#x}ul)", type_name(at.type), plan_.constants.at(at.number));
  if (at.kind == statement_kind::constant || at.kind == statement_kind::scalar) return at.text;
  return fmt::format("v{}{}", number, suffix(variances_[number]));
}

std::string body_writer::kept(int carried) const {
  const bool is_of_lane = plan_.team_loop_for(tree_.parent(carried)) != nullptr;
  return fmt::format("kept{}{}", carried, is_of_lane ? "" : suffix(variances_[carried]));
}

unsigned body_writer::copy_offset(int dimension) const {
  const struct dimension& own = plan_.dimensions[dimension];
  return copy_[dimension] / own.run * own.items * own.run + copy_[dimension] % own.run;
}

void body_writer::for_each_copy(dimension_set dimensions, const std::function<void()>& write) {
  const dimension_set free = dimensions & copied_ & ~fixed_;
  if (free == 0) return write();
  const int slowest = static_cast<int>(std::bit_width(free)) - 1;
  fixed_ |= 1U << slowest;
  for (copy_[slowest] = 0; copy_[slowest] < plan_.dimensions[slowest].copies; ++copy_[slowest])
    for_each_copy(free, write);
  copy_[slowest] = 0;
  fixed_ &= ~(1U << slowest);
}

std::string body_writer::condition(std::span<const int> terms) const {
  std::vector<std::string> names;
  for (const int term : terms) {
    if (!has(assumed_, term)) names.push_back(name(term));
  }
  return fmt::format("{}", fmt::join(names, " && "));
}

std::string body_writer::holds_for_any_copy(std::span<const int> terms) {
  dimension_set dimensions = 0;
  for (const int term : terms) dimensions |= variance(term);
  if ((dimensions & copied_ & ~fixed_) == 0) return condition(terms);
  std::vector<std::string> ways;
  for_each_copy(dimensions, [&] { ways.push_back(condition(terms)); });
  return ways.front().empty() ? "" : fmt::format("(({}))", fmt::join(ways, ") || ("));
}

std::string body_writer::recompute(int number, const std::function<std::optional<std::string>(int)>& given,
                                   std::map<int, std::string>& known) {
  const statement& at = tree_[number];
  if (at.kind == statement_kind::constant || at.kind == statement_kind::scalar) return name(number);
  if (const auto found = known.find(number); found != known.end()) return found->second;
  if (auto named = given(number)) return *named;
  const std::string own = fmt::format("again{}", recomputed_++);
  const std::string text = filled_in(at, own, [&](int operand) { return recompute(operand, given, known); });
  out_.line("const {} {}", type_name(at.type), text);
  return known[number] = own;
}

std::string body_writer::test_early(std::span<const int> terms) {
  const auto position = [&](int number) -> std::optional<std::string> {
    if (tree_[number].kind != statement_kind::position) return std::nullopt;
    return fmt::format("(uint)(base{} + {})", tree_[number].number, copy_offset(tree_[number].number));
  };
  std::vector<std::string> tests;
  for (const int term : terms) {
    for_each_copy(variances_[term], [&] {
      std::map<int, std::string> known;
      tests.push_back(recompute(term, position, known));
    });
  }
  return tests.empty() ? "1" : fmt::format("{}", fmt::join(tests, " && "));
}

// A variable whose guard is false may still be read, by what is speculated or by a select that does not choose it.
void body_writer::declare(std::span<const int> statements) {
  std::map<register_kind, std::vector<std::string>> names;
  for (const int each : statements) {
    const statement& at = tree_[each];
    if (at.type != register_kind::none && at.kind > statement_kind::scalar && !has(assumed_, each))
      for_each_copy(variances_[each], [&] { names[at.type].push_back(name(each)); });
    for (const int carried : tree_.in_body(each, statement_kind::carried))
      for_each_copy(variances_[carried], [&] { names[tree_[carried].type].push_back(kept(carried)); });
  }
  for (const auto& [type, all] : names) out_.line("{} {} = 0;", type_name(type), fmt::join(all, " = 0, "));
}

void body_writer::write(std::span<const int> statements) {
  declare(statements);
  write_statements(statements);
}

// Where there is no load to wait for, one copy is finished before the next is begun, which takes fewer registers.
void body_writer::write_statements(std::span<const int> statements) {
  const auto stands_alone = [&](int each) {
    const statement_kind kind = tree_[each].kind;
    return kind == statement_kind::loop || kind == statement_kind::barrier ||
           (kind == statement_kind::access && tree_.access(each).reads);
  };
  while (!statements.empty()) {
    const auto length =
        std::max<std::ptrdiff_t>(std::ranges::find_if(statements, stands_alone) - statements.begin(), 1);
    const std::span<const int> run = statements.first(length);
    statements = statements.subspan(length);
    const dimension_set free = copied_ & ~fixed_;
    const auto is_in_each_copy = [&](int each) { return length > 1 && (variances_[each] & free) == free; };
    const bool is_by_copies = std::popcount(free) > 1;
    for (const int each : run) {
      if (!is_by_copies || !is_in_each_copy(each)) write_statement(each);
    }
    if (!is_by_copies || std::ranges::none_of(run, is_in_each_copy)) continue;
    for_each_copy(free, [&] {
      for (const int each : run) {
        if (is_in_each_copy(each)) write_statement(each);
      }
    });
  }
}

void body_writer::write_iteration(std::string only_if) {
  wanted_ = std::move(only_if);
  if (!wanted_.empty()) activity_ = {is_wanted};
  write(tree_[root].body);
}

void body_writer::write_statement(int number) {
  const statement& at = tree_[number];
  if (at.kind == statement_kind::loop) return write_loop(number);
  if (at.kind == statement_kind::barrier) return out_.line("{}", at.text);
  if (at.kind <= statement_kind::scalar || at.kind == statement_kind::counter || has(assumed_, number)) return;

  std::vector<int> terms = at.guard;
  if (is_speculable(at)) {
    // A test for each copy would cost more than a cheap statement does.
    constexpr int cheap = 4;
    const dimension_set allowed = variances_[number] & (at.steps > cheap ? ~0U : ~(copied_ & ~fixed_));
    std::erase_if(terms, [&](int term) { return (variances_[term] & ~allowed) != 0; });
  } else {
    terms.insert(terms.begin(), activity_.begin(), activity_.end());
  }
  for_each_copy(variances_[number], [&] {
    std::string text;
    if (at.kind == statement_kind::position) {
      text = fmt::format("{} = (uint)(base{} + {});", name(number), at.number, copy_offset(at.number));
    } else if (at.kind == statement_kind::carried || at.kind == statement_kind::result) {
      text = fmt::format("{} = {};", name(number), kept(at.kind == statement_kind::carried ? number : at.operands[0]));
    } else if (has(plan_.held_loads, number)) {
      text = fmt::format("{0} = held_{0}[trip{1}];", name(number), tree_.parent(number));
    } else if (plan_.goes_to_private_copy(number)) {
      text = fmt::format("UPDATE_COPY_{}({}, {});", tree_.access(number).buffer, name(at.operands[0]),
                         name(at.operands[1]));
    } else {
      text = filled_in(at, name(number), [&](int operand) { return name(operand); });
    }
    out_.line_if(condition(terms), text);
  });
}

void body_writer::write_loop(int loop) {
  std::vector<int> terms = activity_;
  terms.insert(terms.end(), tree_[loop].guard.begin(), tree_[loop].guard.end());
  const bool is_for_group = plan_.needs_whole_group(loop);
  for_each_copy(variances_[loop], [&] {
    for (const int carried : tree_.in_body(loop, statement_kind::carried))
      for_each_copy(variances_[carried],
                    [&] { out_.line("{} = {};", kept(carried), name(tree_[carried].operands[0])); });
    const dimension_set together = is_for_group ? plan_.tiled() : copied_ & ~fixed_;
    std::vector<int> unsettled = terms;
    std::erase_if(unsettled, [&](int term) { return (variance(term) & together) == 0; });
    std::string entry = holds_for_any_copy(terms);
    if (is_for_group && !unsettled.empty()) {
      out_.line("VOTE(enters{}, {});", loop, entry);
      entry = fmt::format("enters{}", loop);
    }
    const std::vector<int> outer = std::exchange(activity_, std::move(unsettled));
    out_.block(entry.empty() ? "" : fmt::format("if ({})", entry), [&] {
      for (const int load : plan_.held_loads) {
        if (tree_.parent(tree_.parent(load)) == loop) for_each_copy(variances_[load], [&] { hold(load); });
      }
      write_trips(loop);
    });
    activity_ = outer;
  });
}

void body_writer::hold(int load) {
  const int inner = tree_.parent(load);
  const auto given = [&](int number) -> std::optional<std::string> {
    if (has(assumed_, number) || !tree_.is_inside(number, tree_.parent(inner))) return name(number);
    return tree_[number].kind == statement_kind::counter ? std::optional("trip") : std::nullopt;
  };
  const unsigned trips = plan_.unrolled_loops.at(inner);
  out_.line("{} held_{}[{}] = {{0}};", type_name(tree_[load].type), name(load), trips);
  out_.line("#pragma unroll");
  out_.block(fmt::format("for (uint trip = 0; trip < {}; ++trip)", trips), [&] {
    std::map<int, std::string> known;
    std::vector<std::string> tests;
    if (std::string is_active = condition(activity_); !is_active.empty()) tests.push_back(std::move(is_active));
    for (const int guarded : {inner, load}) {
      for (const int term : tree_[guarded].guard) tests.push_back(recompute(term, given, known));
    }
    const std::string text = filled_in(tree_[load], fmt::format("held_{}[trip]", name(load)),
                                       [&](int operand) { return recompute(operand, given, known); });
    out_.line_if(fmt::format("{}", fmt::join(tests, " && ")), text);
  });
}

void body_writer::write_trips(int loop) {
  if (!tree_.is_counted(loop)) return out_.block("for (;;)", [&] { write_trip(loop, {}); });
  const int trips = tree_[loop].operands[0];
  const std::string trip = fmt::format("trip{}", loop);
  if (plan_.unrolled_loops.contains(loop)) out_.line("#pragma unroll");
  out_.block(fmt::format("for ({0} {1} = 0; {1} < {2}; ++{1})", type_name(tree_[trips].type), trip, name(trips)),
             [&] { write_trip(loop, trip); });
}

void body_writer::write_trip(int loop, const std::string& trip) {
  const std::vector<int>& body = tree_[loop].body;
  declare(body);
  for (const int counter : tree_.in_body(loop, statement_kind::counter)) out_.line("{} = {};", name(counter), trip);
  write_statements(body);
  for (const int carried : tree_.in_body(loop, statement_kind::carried))
    for_each_copy(variances_[carried], [&] { out_.line("{} = {};", kept(carried), name(tree_[carried].operands[1])); });
  const std::vector<int>& tests = tree_[loop].operands;
  if (!tree_.is_counted(loop)) out_.line("if (!{}) break;", name(tests[0]));
  if (tree_.is_counted(loop) && tests.size() > 1) out_.line("if ({}) break;", name(tests[1]));
}

}  // namespace ferry::runtime::nests
