#include "transpile/c/primitives.hpp"

#include <ranges>

#include "transpile/c/arithmetic.hpp"
#include "transpile/c/conversions.hpp"
#include "transpile/c/indexing.hpp"
#include "transpile/c/integers.hpp"
#include "transpile/c/logic.hpp"
#include "transpile/c/loop_hooks.hpp"
#include "transpile/c/mixed.hpp"
#include "transpile/c/sequencing.hpp"
#include "transpile/c/variables.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

expr ask(std::string_view call, std::vector<expr> arguments) {
  return call_of(intrinsic::ask, std::move(arguments), call);
}

expr number_of(dtype number) { return int_literal(static_cast<int>(number)); }

}  // namespace

value primitives::translate() {
  static const std::map<std::string_view, value (primitives::*)()> by_name{
      {"", &primitives::unchecked},
      {"allocate", &primitives::allocate},
      {"are_one_buffer", &primitives::are_one_buffer},
      {"as_plain", &primitives::as_plain},
      {"squared_size", &primitives::squared_size},
      {"as_stored", &primitives::as_stored},
      {"atomic", &primitives::atomic},
      {"call_library", &primitives::call_library},
      {"cast", &primitives::cast},
      {"checked_index", &primitives::checked_index},
      {"fits_in_place", &primitives::fits_in_place},
      {"has_type", &primitives::has_type},
      {"give", &primitives::give},
      {"index", &primitives::index},
      {"kind_of", &primitives::kind_of},
      {"launch", &primitives::launch},
      {"poll", &primitives::poll},
      {"require", &primitives::require},
      {"true_divide", &primitives::true_divide}};
  return (this->*by_name.at(node_["name"].text()))();
}

value primitives::with_effects(expr code, type result) {
  value made(std::move(code), std::move(result));
  made.has_effects = true;
  return made;
}

value primitives::unchecked() {
  std::vector operands{expression(in_, node_["left"]), expression(in_, node_["right"])};
  std::vector<expr> steps;
  keep_order(in_, operands, steps);
  const std::string& op = node_["op"].kind;
  value made = in_type(in_, operands[0], symbol_of(op), operands[1], plain(dtype::int64));
  made.type = unchecked_type(op, operands[0].type, operands[1].type);
  return after(steps, made);
}

value primitives::index() {
  const value whole = whole_number(in_, given_[0], text(1));
  return whole.constant ? whole : c::cast(in_, whole, plain(dtype::int64));
}

value primitives::checked_index() {
  const value at = whole_number(in_, given_[0], "an index");
  const value size = argument(1);
  value made = c::checked_index(in_, at, size, text(2), node_);
  if (!made.constant) made.type = inside_type(size.type);
  made.has_effects = at.has_effects;
  return made;
}

value primitives::require() {
  const expr fails = prefix("!", condition(in_, given_[0]));
  return with_effects(call_of(intrinsic::require, {in_.add_check(node_, text(1), text(2)), fails, fails}));
}

value primitives::kind_of() {
  const std::size_t checks = all_.checks.size();
  const type given = collapsed(argument(0).type);
  all_.checks.erase(all_.checks.begin() + static_cast<std::ptrdiff_t>(checks), all_.checks.end());
  if (!given.is_number() && given.is != kind::buffer)
    in_.refuse(node_, "an array holds numbers, and this is {}; give it a number", describe(given));
  if (text(1) == "index" && !is_integer(given.number))
    in_.refuse(
        node_,
        "an array of indices must hold integers, and this holds {}; use astype(bool) for a mask, else astype(int)",
        to_string(given.number));
  const type own = firm(array_dtype(given, text(1)));
  value made(cast_to(own, int_literal(0)), own);
  made.is_simple = true;
  return made;
}

value primitives::has_type() {
  const value given = argument(0);
  return for_each_type(in_, {given}, node_, [&](const std::vector<value>& each) {
    const type own = widened(collapsed(each[0].type));
    const std::string name = fmt::format("{}{}", own.is_plain ? "plain_" : "", to_string(own.number));
    return value(constant(in_, own.is_number() && is_among(name, text(1)), node_), plain(dtype::boolean));
  });
}

value primitives::cast() {
  const value model = argument(1);
  std::vector operands{argument(0)};
  if (model.type.is == kind::mixed) operands.push_back(model);
  return for_each_type(in_, operands, node_, [&](const std::vector<value>& each) {
    return wrapped(in_, each[0], firm(array_dtype(collapsed(each.size() > 1 ? each[1].type : model.type), "")), node_);
  });
}

value primitives::as_stored() {
  const type element = argument(1).type;
  return convert(in_, c::as_stored(in_, argument(0), element, node_), element, node_);
}

value primitives::true_divide() {
  return for_each_type(in_, {argument(0), argument(1)}, node_, [&](const std::vector<value>& each) {
    const bool are_whole = holds_integers(each[0].type) && holds_integers(each[1].type);
    return binary(in_, "Div", are_whole ? convert(in_, each[0], firm(dtype::float64), node_) : each[0], each[1], node_);
  });
}

value primitives::as_plain() {
  const value given = argument(0);
  return convert(in_, given, widened(plain(given.type.number)), node_);
}

value primitives::squared_size() {
  std::vector<expr> steps;
  const value x = kept(in_, as_one_type(in_, argument(0), node_), steps);
  const auto square = [&](const value& each) { return binary(in_, "Mult", each, each, node_); };
  if (!x.type.is_complex()) return checked(steps, square(x));
  return checked(steps, binary(in_, "Add", square(complex_part(x, "real")), square(complex_part(x, "imag")), node_));
}

value primitives::fits_in_place() {
  const dtype target = argument(0).type.number;
  const dtype result = argument(1).type.number;
  if (!casts_same_kind(result, target)) {
    in_.refuse(node_, "the result is {}, which an array of {} cannot hold; write `a = a + b`, or use astype",
               to_string(result), to_string(target));
  }
  return {cast_to({}, int_literal(0)), {}};
}

value primitives::are_one_buffer() {
  return {infix(cast_to(pointer_to({}), argument(0)), "==", cast_to(pointer_to({}), argument(1))),
          plain(dtype::boolean)};
}

value primitives::atomic() {
  const std::string& name = text(0);
  const value place = subscript(in_, given_[1]);
  const bool needs_integers = is_among(name, "compare_exchange and or xor");
  if (place.type.is_bool() || place.type.is_complex() || (needs_integers && !place.type.is_whole())) {
    in_.refuse(node_, "atomic_{} needs one element of an array of {}; give it that", name,
               needs_integers ? "integers" : "integers or floats");
  }
  in_.note_write(place);
  std::vector<expr> arguments{prefix("&", place)};
  for (std::size_t k = 2; k < given_.size(); ++k)
    arguments.push_back(convert(in_, fitting(in_, argument(k), place.type, node_), place.type, node_));
  return with_effects(call_of(intrinsic::atomic, arguments, name), place.type);
}

/// One that a loop carries may get its type from this very allocation, in a later round.
std::vector<value> primitives::kept_buffers() {
  std::vector<value> kept;
  for (const syntax& each : given_ | std::views::drop(2)) {
    if (in_.is_local(each.id()) && in_.own.tree.seen_by(each)) kept.push_back(read(in_, each));
  }
  return kept;
}

value primitives::allocate() {
  const type buffer = buffer_of(argument(0).type.number);
  const value count = argument(1);
  if (!in_.is_native()) return allocate_locally(buffer, count);
  std::vector<expr> kept{int_literal(0)};
  std::ranges::copy(kept_buffers(), std::back_inserter(kept));
  const value made = in_.temporary(buffer, "made");
  const type address = pointer_to({});
  return after({ask("allocate", {cast_to(pointer_to(address), prefix("&", made)), number_of(buffer.number), count,
                                 array_of(address, kept), int_literal(std::ssize(kept))})},
               made);
}

/// It has one more array than there are buffers to keep, so one of them is free.
value primitives::allocate_locally(const type& buffer, const value& count) {
  std::vector<expr> steps;
  expr room =
      count.known_integer() != nullptr ? int_literal(std::max<std::int64_t>(*count.known_integer(), 1)) : expr();
  if (room.empty()) {
    const expr check = in_.add_check(node_, "MemoryError",
                                     "an array is too large for one iteration to keep; make one before the loop, "
                                     "with a row for each iteration");
    room = call_of(intrinsic::room, {check});
    all_.rooms.insert(all_.checks.size() - 1);
    steps.push_back(call_of(intrinsic::need_room, {check, count, room}));
  }
  const auto declare = [&] { return in_.add_local({.of = firm(buffer.number), .symbol = "room", .count = room}); };
  std::vector<value> kept = kept_buffers();
  std::erase_if(kept, [&](const value& each) { return each.type.number != buffer.number; });
  expr chosen = declare();
  for (std::size_t k = 0; k < kept.size(); ++k) {
    const expr other = declare();
    expr is_free = int_literal(1);
    for (const value& each : kept) is_free = infix(is_free, "&&", infix(other, "!=", each));
    chosen = choice(is_free, other, chosen);
  }
  return after(steps, {chosen, buffer});
}

value primitives::launch() {
  const auto rank = static_cast<std::size_t>(*argument(5).known_integer());
  launch_site site{.functions = {.body = look_up(in_, given_[0]).function,
                                 .rank = static_cast<int>(rank),
                                 .combine = look_up(in_, given_[1]).function,
                                 .further = given_.size() - 6 - rank},
                   .part = look_up(in_, given_[4]).function};
  const auto word_count = static_cast<std::int64_t>(rank + 2 * site.functions.further);
  const expr words = in_.add_local({.of = firm(dtype::int64), .symbol = "words", .count = int_literal(word_count)});
  const auto word = [&](std::size_t k) { return element_of(words, int_literal(static_cast<std::int64_t>(k))); };
  std::vector<expr> steps;
  std::vector<type> parameters;
  site.functions.has_small_indices = true;
  for (std::size_t k = 0; k < rank; ++k) {
    const value count = argument(6 + k);
    site.functions.has_small_indices &= range_of(count.type).high <= small_limit;
    steps.push_back(assigning(word(k), count));
  }
  parameters.assign(rank, index_type(site.functions.has_small_indices));
  for (std::size_t k = 0; k < site.functions.further; ++k) {
    const syntax& name = given_[6 + rank + k];
    const value given = as_one_type(in_, read(in_, name, true), name);
    type passed = bare(widened(given.type));
    if (!passed.is_number() && passed.is != kind::buffer)
      in_.refuse(node_, "a parallel loop cannot share '{}', which is {}; make it an array", shown(name.id()),
                 describe(passed));
    const bool is_small = passed.is_plain && passed.number == dtype::int64 &&
                          interval{-small_limit, small_limit}.holds(range_of(given.type));
    site.further.push_back(
        {std::string(shown(name.id())), passed.number, passed.is == kind::buffer, passed.is_plain, is_small});
    steps.push_back(assigning(prefix("*", cast_to(pointer_to(passed), prefix("&", word(rank + 2 * k)))), given));
    if (is_small) passed.range = {-small_limit, small_limit};
    parameters.push_back(passed);
  }
  const bool reduces = site.functions.combine != nullptr;
  const value total =
      reduces ? in_.temporary(total_of_body(all_.instantiate(*site.functions.body, parameters)), "total") : value();
  const value has_run = in_.temporary(firm(dtype::int32), "has_run");
  const value work = in_.temporary(plain(dtype::float64), "work");
  steps.push_back(ask("launch", {int_literal(std::ssize(all_.sites)), work, argument(3), words,
                                 reduces ? prefix("&", total) : int_literal(0), prefix("&", has_run)}));
  if (reduces) {
    site.total = all_.print.describe_passed(total.type);
    site.total_size = size_of_total(total.type);
  }
  all_.sites.push_back(std::move(site));
  const expr is_worth_it = infix(assigning(work, argument(2)), ">=", call_of(intrinsic::least_work));
  const value verdict = with_effects(infix(is_worth_it, "&&", in_order(steps, has_run)), plain(dtype::boolean));
  return reduces ? sequence_of(in_, {verdict, total}, kind::tuple, node_) : verdict;
}

value primitives::give() {
  return for_each_type(in_, {argument(0)}, node_, [&](const std::vector<value>& each) {
    const value given = each[0].type.is == kind::large ? as_long(in_, each[0], node_) : each[0];
    const type own = bare(widened(given.type));
    if (!own.is_number() && own.is != kind::buffer)
      in_.refuse(node_, "this returns {} whose parts are not known; return numbers or arrays", describe(own));
    const int form = own.is == kind::buffer ? buffer_address : own.is_plain ? plain_number : numpy_number;
    return with_effects(
        ask("give", {number_of(own.number), int_literal(form), prefix("&", compound_of(own, {given}))}));
  });
}

value primitives::call_library() {
  const value has_run = in_.temporary(firm(dtype::int32), "has_run");
  return after({ask("call_library", {argument(0), prefix("&", has_run)})}, has_run);
}

value primitives::poll() {
  // A recursion's count must outlast its calls.
  if (in_.symbols.insert("ferry_ticks").second)
    in_.temporaries.push_back({.of = firm(dtype::int64),
                               .symbol = "ferry_ticks",
                               .initial = call_of(intrinsic::all_ticks),
                               .is_static = in_.own.lowered.is_recursive});
  return with_effects(call_of(intrinsic::tick, {local("ferry_ticks"), argument(0)}));
}

}  // namespace ferry::transpile::c
