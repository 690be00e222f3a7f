#include "transpile/c/loop_hooks.hpp"

#include <algorithm>

#include "transpile/c/conversions.hpp"
#include "transpile/c/expressions.hpp"

namespace ferry::transpile {
namespace {

using namespace c;

std::string declare_root(unit& all) {
  std::string text =
      fmt::format("typedef struct ferry_root {{\n    {};\n",
                  all.target == target::native ? "struct ferry_calls* calls; char* stack_end; void* caller; long unused"
                                               : "FERRY_PROBE_SLOT");
  for (std::size_t k = 0; k < all.slots.size(); ++k) {
    const slot& held = all.slots[k];
    const std::string element = all.print.spell(firm(held.type));
    std::string members = held.is_plain && is_real(held.type)
                              ? "double real; float single;"
                              : fmt::format("union {{ {} value; long words[2]; }};", element);
    if (held.is_array) members = fmt::format("{}* data; long count; void* storage; long offset;", element);
    for (const char* field : {"size", "stride"}) {
      for (int axis = 0; axis < held.rank; ++axis) members += fmt::format(" long {}{};", field, axis);
    }
    text += fmt::format("    struct {{ {} }} slot{};\n", members, k);
  }
  return text + "} ferry_root;\n";
}

/// Whether it only adds its two parameters.
bool is_sum(const definition& combine) {
  const syntax& first = combine.tree["body"];
  const syntax& result = first.is("Return") ? first["value"] : first;
  const std::vector<const syntax*> parameters = parameters_of(combine.tree);
  return result.is("BinOp") && result["op"].is("Add") &&
         std::set{result["left"].id(), result["right"].id()} ==
             std::set{(*parameters[0])["arg"].text(), (*parameters[1])["arg"].text()};
}

/// The size and the alignment that C gives to a number or a tuple.
std::pair<std::size_t, std::size_t> measure(const type& given) {
  if (given.is_number()) return {size_of(given.number), size_of(given.number) / (given.is_complex() ? 2 : 1)};
  const auto aligned = [](std::size_t size, std::size_t to) { return (size + to - 1) / to * to; };
  std::size_t size = 0;
  std::size_t alignment = 1;
  for (const type& part : given.parts) {
    const auto [own_size, own_alignment] = measure(part);
    size = aligned(size, own_alignment) + own_size;
    alignment = std::max(alignment, own_alignment);
  }
  return {aligned(size, alignment), alignment};
}

/// Widens the type `total` so that it can also hold the function's result.
void widen_total(unit& all, type& total, const instance& source, const char* what) {
  const type given = source.result.value_or(type());
  const std::optional<type> both = total_type(given, total.is == kind::nothing ? given : total);
  if (!both) {
    throw translation_error(
        *source.source, source.source->tree,
        fmt::format("{} gives {}; it must give a number or a tuple of them, as `init` is", what, describe(given)));
  }
  if (both != total) all.note_change();
  total = *both;
}

std::vector<bool> written_slots(const unit& all) {
  std::vector<bool> written(all.slots.size());
  for (const std::size_t each : all.written_slots) written[each] = true;
  return written;
}

/// A block that stores what a call gives, as the type of a reduction's values.
std::string assigned_as(unit& all, const type& total, const std::string& to, instance& from, const std::string& call) {
  value result(local("result"), from.result.value_or(type()));
  result.is_simple = true;
  function converting(all, from);
  const value converted = as_total(converting, result, total);
  std::string locals;
  for (const declaration& each : converting.temporaries) locals += all.print.declare(each) + "; ";
  return fmt::format("{{ const __auto_type result = {}; {}{} = {}; }}", call, locals, to,
                     all.print.expression(converted).as_argument());
}

/// As arguments, each with a comma after it. Their types are added to `parameters`.
std::string last_slots(unit& all, std::size_t count, std::vector<type>& parameters) {
  std::string arguments;
  for (std::size_t k = all.slots.size() - count; k < all.slots.size(); ++k) {
    const value passed = slot_value(all, k);
    parameters.push_back(passed.type);
    arguments += all.print.expression(passed).code + ", ";
  }
  return arguments;
}

native_translation finish_native(unit& all, const std::string& entries, bool is_fast) {
  const std::string root = declare_root(all);
  return {fmt::format("#include <stdbool.h>\n{}{}{}{}", is_fast ? "#define FERRY_IS_FAST\n" : "", root, all.text(false),
                      entries),
          all.checks, written_slots(all), all.sites};
}

/// Finds the type that holds `init`, the elements and what `combine` makes of two, and writes the hooks for it.
std::string reduction_hooks(unit& all, const loop_functions& functions, instance& body, const std::string& indices,
                            const std::string& arguments, type& total) {
  const auto widen = [&](const instance& source, const char* what) { widen_total(all, total, source, what); };
  instance* init = functions.init == nullptr ? nullptr : &all.instantiate(*functions.init, {});
  if (init != nullptr) widen(*init, "`init`");
  widen(body, "the function");
  const auto assigned = [&](const char* to, instance& from, const std::string& call) {
    return assigned_as(all, total, to, from, call);
  };
  std::string load = assigned("*to", body, fmt::format("{}({}ferry)", body.lowered.symbol, arguments));
  std::string first = init == nullptr ? "" : assigned("first", *init, init->lowered.symbol + "(ferry)");
  std::function<std::string(const char*, const char*, const char*)> combined;
  if (total == plain(dtype::int64) && is_sum(*functions.combine)) {
    // No order of adding overflows while each term is under its share of 2^62. The probe then drops the check, and
    // leaves an operator that is known to commute.
    const syntax& at = body.source->tree;
    const std::size_t check = all.checks.size();
    all.checks.push_back({{*body.source, at}, "OverflowError", "the sum does not fit 64 bits; add floats"});
    load += fmt::format(" FERRY_REQUIRE({}, (*to < -ferry->share) | (*to > ferry->share), 0);", check);
    first += fmt::format(" FERRY_REQUIRE({}, (first < -(1L << 61)) | (first > 1L << 61), 0);", check);
    combined = [check](const char* to, const char* a, const char* b) {
      return fmt::format("FERRY_REQUIRE({0}, 0, FERRY_ADD_OVERFLOWS({2}, {3})); {1} = {2} + {3};", check, to, a, b);
    };
  } else {
    instance& combine = all.instantiate(*functions.combine, {total, total});
    widen(combine, "`op`");
    combined = [&](const char* to, const char* a, const char* b) {
      return assigned(to, combine, fmt::format("{}({}, {}, ferry)", combine.lowered.symbol, a, b));
    };
  }
  return fmt::format(
      "extern \"C\" void ferry_load(const ferry_root* ferry, long {4}, {0}* to) {{ {1} }}\n"
      "extern \"C\" void ferry_combine(const ferry_root* ferry, {0}* left, const {0}* right) {{ {2} }}\n"
      "extern \"C\" void ferry_finish(const ferry_root* ferry, {0}* total) {{ {0} first; {3} }}\n",
      all.print.spell(total), load, combined("*left", "*left", "*right"),
      init == nullptr ? "" : first + combined("*total", "first", "*total"), replaced(indices, ", ", ", long "));
}

}  // namespace

type c::total_of_body(const instance& body) {
  const type given = body.result.value_or(type());
  const std::optional<type> total = total_type(given, given);
  if (!total) throw translation_error(*body.source, body.source->tree, "a reduction must be of numbers; use an array");
  return *total;
}

std::size_t c::size_of_total(const type& total) { return measure(total).first; }

native_translation to_native(const definition& function, const std::vector<slot>& slots, bool is_fast) {
  unit all(target::native, true, slots);
  std::string symbol;
  all.settle([&] { symbol = all.instantiate(function, {}).lowered.symbol; });
  for (launch_site& each : all.sites) each.functions.is_fast = is_fast;
  return finish_native(all, fmt::format("FERRY_ENTRY(ferry_run, {}(ferry);)\n", symbol), is_fast);
}

native_translation to_native_part(const launch_site& site, const std::vector<slot>& slots) {
  unit all(target::native, true, slots);
  std::string entries;
  type total;
  all.settle([&] {
    std::vector<type> parameters;
    const std::string arguments = last_slots(all, 2 + site.further.size(), parameters);
    instance& part = all.instantiate(*site.part, parameters);
    std::string run = fmt::format("{}({}ferry)", part.lowered.symbol, arguments);
    entries.clear();
    if (site.functions.combine != nullptr && part.result) {
      total = total_of_body(part);
      instance& combine = all.instantiate(*site.functions.combine, {total, total});
      const std::string place = fmt::format("*({}*)ferry->calls->total", all.print.spell(total));
      const std::string call = fmt::format("{}({}, *({}*)ferry->calls->operand, ferry)", combine.lowered.symbol, place,
                                           all.print.spell(total));
      entries = fmt::format("FERRY_ENTRY(ferry_combine, {})\n", assigned_as(all, total, place, combine, call));
      run = assigned_as(all, total, place, part, run);
    }
    entries += fmt::format("FERRY_ENTRY(ferry_run, {};)\n", run);
  });
  native_translation made = finish_native(all, entries, site.functions.is_fast);
  made.total = all.print.describe_passed(total);
  return made;
}

loop_translation to_loop(const loop_functions& functions, const std::vector<slot>& slots) {
  unit all(target::loop, true, slots);
  all.reserved = {"i", "j", "k", "to", "left", "right", "total", "first", "result"};
  std::string hooks;
  type total;
  all.settle([&] {
    const type index = index_type(functions.has_small_indices);
    const std::vector<std::string> names{"i", "j", "k"};
    const auto indices = fmt::format("{}", fmt::join(names.begin(), names.begin() + functions.rank, ", "));
    std::vector parameters(functions.rank, index);
    const std::string arguments = indices + ", " + last_slots(all, functions.further, parameters);
    instance& body = all.instantiate(*functions.body, parameters);
    try {
      hooks =
          functions.combine != nullptr
              ? reduction_hooks(all, functions, body, indices, arguments, total)
              : fmt::format("extern \"C\" void ferry_iterate(const ferry_root* ferry, long {}) {{ {}({}ferry); }}\n",
                            replaced(indices, ", ", ", long "), body.lowered.symbol, arguments);
    } catch (const translation_error& error) {
      all.note_error(error);
    }
  });
  loop_translation made{.text = (functions.is_fast ? "#pragma clang fp contract(on) reassociate(on)\n" : "") +
                                declare_root(all) + all.text(false) + "# 1 \"<hooks>\"\n" + hooks,
                        .checks = all.checks,
                        .rooms = {all.rooms.begin(), all.rooms.end()},
                        .is_written = written_slots(all),
                        .result = all.print.describe_passed(total)};
  if (functions.combine != nullptr) std::tie(made.result_size, made.result_alignment) = measure(total);
  return made;
}

}  // namespace ferry::transpile
