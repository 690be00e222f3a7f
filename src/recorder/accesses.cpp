#include "recorder/accesses.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace ferry::recorder {
namespace {

using module::none;
using module::operation;

/// Tells C's operators and `convert` apart.
constexpr int code_of(std::string_view symbol) {
  return symbol == "convert" ? 'c'
         : symbol.size() > 2 ? 0
                             : symbol.front() + 256 * (symbol.size() > 1 ? symbol.back() : 0);
}

/// Plays a tape, and keeps the expression of each term that follows from indices and scalars alone.
class tape_reader {
 public:
  tape_reader(const tape& steps, module::module& code, const module::loop_traits& traits,
              const std::vector<bool>& is_vector)
      : steps_(steps), code_(code), traits_(traits), is_vector_(is_vector), is_variable_(steps.size()) {}

  void play() {
    for (const step& each : steps_) {
      if (each.what == action::assign) is_variable_[each.operands[0]] = true;
    }
    for (const step& each : steps_) {
      const int node = play(each);
      node_of_.push_back(is_variable_[node_of_.size()] ? none : node);
    }
  }

 private:
  /// Only an int64 or a bool goes into the expression of an offset or of its condition. Any other term gives `none`.
  int play(const step& now) {
    const bool is_wide = now.type == dtype::int64;
    switch (now.what) {
      case action::begin_hook:
        runs_for_each_index_ = module::runs_for_each_index(static_cast<module::hook_kind>(now.value), traits_);
        indices_ = indices_of(now);
        break;
      case action::argument: return now.value < indices_ ? intern({operation::index, 64, now.value}) : none;
      case action::parameter: return is_wide ? intern({operation::scalar, 64, now.value}) : none;
      case action::literal:
        if (now.type == dtype::boolean) return constant(now.value != 0 ? -1 : 0, 1);
        // An int is the type of a plain 0 or 1 in an index, and keeps its value when it is widened.
        return is_wide || (now.type == dtype::int32 && std::in_range<std::int32_t>(now.value)) ? constant(now.value)
                                                                                               : none;
      case action::compute: return is_wide || now.type == dtype::boolean ? computed(now) : none;
      case action::load:
      case action::store:
      case action::add:
      case action::load_atomically:
      case action::compare_exchange: add_access(now); break;
      case action::begin_if: conditions_.push_back(known(now.operands[0], 1)); break;
      case action::begin_loop: conditions_.push_back(none); break;
      case action::end_block: conditions_.pop_back(); break;
      default: break;
    }
    return none;
  }

  int known(int term, int width) const {
    const int node = term == none ? none : node_of_[term];
    return node != none && nodes_[node].width == width ? node : none;
  }

  int intern(const module::node& wanted) {
    const auto [found, is_new] = numbers_.emplace(wanted, nodes_.size());
    if (is_new) nodes_.push_back(wanted);
    return found->second;
  }
  int constant(std::int64_t value, int width = 64) { return intern({operation::constant, width, value}); }
  int binary(operation op, int width, int a, int b) {
    return a == none || b == none ? none : intern({op, width, 0, {a, b, none}});
  }
  int negated(int condition) { return binary(operation::bit_xor, 1, condition, constant(-1, 1)); }
  int opposite(int number) { return binary(operation::multiply, 64, number, constant(-1)); }

  int computed(const step& now) {
    const auto number = [&](int k) { return known(now.operands[k], 64); };
    const auto truth = [&](int k) { return known(now.operands[k], 1); };
    if (now.type == dtype::boolean) {
      switch (code_of(now.operation())) {
        case code_of("convert"): return truth(0);
        case code_of("!"): return negated(truth(0));
        case code_of("&&"): return binary(operation::bit_and, 1, truth(0), truth(1));
        case code_of("||"): return binary(operation::bit_or, 1, truth(0), truth(1));
        case code_of("=="): return binary(operation::equal, 1, number(0), number(1));
        case code_of("!="): return negated(binary(operation::equal, 1, number(0), number(1)));
        case code_of("<"): return binary(operation::signed_less, 1, number(0), number(1));
        case code_of(">"): return binary(operation::signed_less, 1, number(1), number(0));
        case code_of("<="): return negated(binary(operation::signed_less, 1, number(1), number(0)));
        case code_of(">="): return negated(binary(operation::signed_less, 1, number(0), number(1)));
        default: return none;
      }
    }
    switch (code_of(now.operation())) {
      case code_of("convert"):
        return truth(0) == none ? number(0) : intern({operation::zero_extend, 64, 0, {truth(0), none, none}});
      case code_of("+"):
        return binary(operation::add, 64, number(0), now.operands[1] == none ? constant(0) : number(1));
      case code_of("-"):
        return now.operands[1] == none ? opposite(number(0))
                                       : binary(operation::add, 64, number(0), opposite(number(1)));
      case code_of("*"): return binary(operation::multiply, 64, number(0), number(1));
      default: return none;
    }
  }

  /// Any place in the buffer. Recorded code is Ferry's own and checks its indices first, so FERRY_CHECK need not.
  int anywhere_in(const module::buffer& buffer, std::int64_t size) {
    auto extent = std::ranges::find_if(code_.scalars, [&](const module::scalar& each) {
      return each.kind == module::scalar_kind::extent && each.source == buffer.source;
    });
    if (extent == code_.scalars.end())
      extent = code_.scalars.insert(extent, {.kind = module::scalar_kind::extent, .source = buffer.source});
    const int bytes = intern({operation::scalar, 64, extent - code_.scalars.begin()});
    return binary(operation::unsigned_min, 64, intern({operation::unknown}),
                  binary(operation::add, 64, bytes, constant(-size)));
  }

  void add_access(const step& now) {
    module::buffer& buffer = code_.buffers[now.value];
    const auto size = static_cast<std::int64_t>(size_of(now.type));
    int offset = binary(operation::multiply, 64, known(now.operands[0], 64), constant(size));
    // To bound a curved offset takes a search, which a vector would not repay: it is on the device already.
    if (offset != none && is_vector_[now.value] && !module::is_linear(nodes_, offset)) offset = none;
    module::access made{.name = code_.sources[buffer.source].name,
                        .reads = now.what != action::store,
                        .writes = now.what != action::load,
                        .size = size,
                        .element_size = size};
    int condition = none;
    if (offset == none) {
      offset = anywhere_in(buffer, size);
    } else {
      made.condition_is_complete = runs_for_each_index_ && std::ranges::count(conditions_, none) == 0;
      for (const int each : conditions_) {
        if (each != none) condition = condition == none ? each : binary(operation::bit_and, 1, condition, each);
      }
    }
    std::map<int, int> copies{{none, none}};
    made.offset = copy_into(made.nodes, offset, copies);
    made.condition = copy_into(made.nodes, condition, copies);
    if (std::ranges::none_of(buffer.accesses, [&](const module::access& other) { return made.is_same_as(other); }))
      buffer.accesses.push_back(std::move(made));
  }

  /// Each access has an expression of its own, with only the nodes that it needs.
  int copy_into(module::expression& own, int root, std::map<int, int>& copies) const {
    if (const auto copied = copies.find(root); copied != copies.end()) return copied->second;
    module::node copy = nodes_[root];
    for (int& operand : copy.operands) operand = copy_into(own, operand, copies);
    own.push_back(copy);
    return copies[root] = static_cast<int>(own.size()) - 1;
  }

  const tape& steps_;
  module::module& code_;
  const module::loop_traits& traits_;
  const std::vector<bool>& is_vector_;
  module::expression nodes_;
  std::map<module::node, int> numbers_;
  std::vector<int> node_of_;  ///< by term
  std::vector<bool> is_variable_;
  std::vector<int> conditions_;  ///< of the open blocks; `none` for one that depends on data
  bool runs_for_each_index_ = false;
  int indices_ = 0;  ///< of the present hook
};

}  // namespace

void list_accesses(const tape& steps, module::module& code, const module::loop_traits& traits,
                   const std::vector<bool>& is_vector) {
  tape_reader(steps, code, traits, is_vector).play();
}

}  // namespace ferry::recorder
