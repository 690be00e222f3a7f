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

value primitives::with_effects(fragment code, type result) {
  value made(std::move(code), std::move(result));
  made.has_effects = true;
  return made;
}

value primitives::unchecked() {
  std::vector operands{expression(in_, node_["left"]), expression(in_, node_["right"])};
  std::vector<std::string> steps;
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
  const fragment fails = prefix("!", condition(in_, given_[0]));
  return with_effects(call_of("FERRY_REQUIRE", {in_.add_check(node_, text(1), text(2)), fails, fails}));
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
  value made(prefix('(' + all_.spell(own) + ')', {"0"}), own);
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
  const type wanted = argument(1).type;
  return for_each_type(in_, {argument(0)}, node_, [&](const std::vector<value>& each) {
    // C leaves a negative float undefined as an unsigned integer, and NumPy wraps it.
    const bool wraps = each[0].type.is_real() && wanted.is_whole() && !wanted.is_bool() && size_of(wanted.number) < 8;
    return convert(in_, wraps ? c::cast(in_, each[0], firm(dtype::int64)) : each[0], wanted, node_);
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
  std::vector<std::string> steps;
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
  return {{"(void)0"}, {}};
}

value primitives::are_one_buffer() {
  return {infix(prefix("(void*)", argument(0)), "==", prefix("(void*)", argument(1))), plain(dtype::boolean)};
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
  std::vector<fragment> arguments{prefix("&", place)};
  for (std::size_t k = 2; k < given_.size(); ++k)
    arguments.push_back(convert(in_, fitting(in_, argument(k), place.type, node_), place.type, node_));
  return with_effects(call_of("ferry_atomic_" + name, arguments), place.type);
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
  if (!all_.is_native) return allocate_locally(buffer, count);
  std::vector<fragment> kept{{"0"}};
  std::ranges::copy(kept_buffers(), std::back_inserter(kept));
  const value made = in_.temporary(buffer, "made");
  return after({fmt::format("FERRY_ASK(allocate, (void**)&{}, {}, {}, ((void*[]){{{}}}), {})", made.code,
                            static_cast<int>(buffer.number), count.as_argument(), listed(kept), kept.size())},
               made);
}

/// It has one more array than there are buffers to keep, so one of them is free.
value primitives::allocate_locally(const type& buffer, const value& count) {
  std::vector<std::string> steps;
  std::string room =
      count.known_integer() != nullptr ? std::to_string(std::max<std::int64_t>(*count.known_integer(), 1)) : "";
  if (room.empty()) {
    const fragment check = in_.add_check(node_, "MemoryError",
                                         "an array is too large for one iteration to keep; make one before the loop, "
                                         "with a row for each iteration");
    room = fmt::format("FERRY_ROOM_{}", check.code);
    all_.rooms.insert(all_.checks.size() - 1);
    steps.push_back(call_of("FERRY_NEED_ROOM", {check, count, {room}}).code);
  }
  const auto declare = [&] {
    const std::string name = add_unique(in_.symbols, "room");
    in_.temporaries.push_back(fmt::format("{} {}[{}];", all_.spell(firm(buffer.number)), name, room));
    return fragment{name};
  };
  std::vector<value> kept = kept_buffers();
  std::erase_if(kept, [&](const value& each) { return each.type.number != buffer.number; });
  fragment chosen = declare();
  for (std::size_t k = 0; k < kept.size(); ++k) {
    const fragment other = declare();
    fragment is_free{"1"};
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
  const std::string words = add_unique(in_.symbols, "words");
  in_.temporaries.push_back(fmt::format("long {}[{}];", words, rank + 2 * site.functions.further));
  std::vector<std::string> steps;
  std::vector<type> parameters;
  site.functions.has_small_indices = true;
  for (std::size_t k = 0; k < rank; ++k) {
    const value count = argument(6 + k);
    site.functions.has_small_indices &= range_of(count.type).high <= small_limit;
    steps.push_back(fmt::format("{}[{}] = {}", words, k, count.as_argument()));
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
    steps.push_back(fmt::format("*({}*)&{}[{}] = {}", all_.spell(passed), words, rank + 2 * k, given.as_argument()));
    if (is_small) passed.range = {-small_limit, small_limit};
    parameters.push_back(passed);
  }
  const bool reduces = site.functions.combine != nullptr;
  const value total =
      reduces ? in_.temporary(total_of_body(all_.instantiate(*site.functions.body, parameters)), "total") : value();
  const value has_run = in_.temporary(firm(dtype::int32), "has_run");
  const value work = in_.temporary(plain(dtype::float64), "work");
  steps.push_back(fmt::format("FERRY_ASK(launch, {}, {}, {}, {}, {}, &{})", all_.sites.size(), work.code,
                              argument(3).code, words, reduces ? '&' + total.code : "0", has_run.code));
  if (reduces) {
    site.total = all_.describe_passed(total.type);
    site.total_size = size_of_total(total.type);
  }
  all_.sites.push_back(std::move(site));
  const value verdict = with_effects({fmt::format("({} = {}) >= ferry->calls->least_work && ({}, {})", work.code,
                                                  argument(2).as_argument(), fmt::join(steps, ", "), has_run.code),
                                      binding::both},
                                     plain(dtype::boolean));
  return reduces ? sequence_of(in_, {verdict, total}, kind::tuple, node_) : verdict;
}

value primitives::give() {
  return for_each_type(in_, {argument(0)}, node_, [&](const std::vector<value>& each) {
    const value given = each[0].type.is == kind::large ? as_long(in_, each[0], node_) : each[0];
    const type own = bare(widened(given.type));
    if (!own.is_number() && own.is != kind::buffer)
      in_.refuse(node_, "this returns {} whose parts are not known; return numbers or arrays", describe(own));
    const int form = own.is == kind::buffer ? buffer_address : own.is_plain ? plain_number : numpy_number;
    return with_effects({fmt::format("FERRY_ASK(give, {}, {}, (&({}){{{}}}))", static_cast<int>(own.number), form,
                                     all_.spell(own), given.as_argument())});
  });
}

value primitives::call_library() {
  const value has_run = in_.temporary(firm(dtype::int32), "has_run");
  return after({fmt::format("FERRY_ASK(call_library, {}, &{})", argument(0).code, has_run.code)}, has_run);
}

value primitives::poll() {
  // A recursion's count must outlast its calls.
  if (in_.symbols.insert("ferry_ticks").second)
    in_.temporaries.push_back(fmt::format("{}long ferry_ticks = FERRY_TICKS;", in_.own.is_recursive ? "static " : ""));
  return with_effects(call_of("FERRY_TICK", {{"ferry_ticks"}, argument(0)}));
}

}  // namespace ferry::transpile::c
