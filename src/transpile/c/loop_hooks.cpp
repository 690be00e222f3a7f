// The root and the hooks round a loop's functions.
#include <algorithm>

#include "transpile/c/function.hpp"

namespace ferry::transpile {
namespace {

using namespace c;

std::string declare_root(unit& all) {
  std::string text = "struct ferry_root {\n    FERRY_PROBE_SLOT;\n";
  for (std::size_t k = 0; k < all.slots.size(); ++k) {
    const slot& held = all.slots[k];
    const std::string element = all.spell(firm(held.type));
    std::string members = held.is_plain && is_real(held.type)
                              ? "double real; float single;"
                              : fmt::format("union {{ {} value; long words[2]; }};", element);
    if (held.is_array) members = fmt::format("{}* data; long count; void* storage; long offset;", element);
    for (const char* field : {"size", "stride"}) {
      for (int axis = 0; axis < held.rank; ++axis) members += fmt::format(" long {}{};", field, axis);
    }
    text += fmt::format("    struct {{ {} }} slot{};\n", members, k);
  }
  return text + "};\n";
}

/// A total is as wide as Python's numbers, unless `init` is one of NumPy's.
type as_total(type given) {
  given.is_plain = false;
  given.literals.reset();
  std::ranges::transform(given.parts, given.parts.begin(), as_total);
  return given;
}

/// Gives its size and alignment.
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

bool holds_only_numbers(const type& given) {
  return given.is_number() || (given.is == kind::tuple && std::ranges::all_of(given.parts, holds_only_numbers));
}

/// Finds the type that holds `init`, the elements and what `combine` makes of two, and writes the hooks for it.
std::string reduction_hooks(unit& all, const loop_functions& functions, const instance& body, type& total) {
  const auto widen = [&](const instance& source, const char* what) {
    const type given = as_total(widened(source.result.value_or(type())));
    const std::optional<type> both = total.is == kind::nothing ? given : join(total, given);
    if (!both || !holds_only_numbers(given)) {
      throw translation_error(
          *source.source, source.source->tree,
          fmt::format("{} gives {}; it must give a number or a tuple of them, as `init` is", what, describe(given)));
    }
    if (as_total(*both) != total) all.note_change();
    total = as_total(*both);
  };
  const instance& init = all.instantiate(*functions.init, {});
  widen(init, "`init`");
  widen(body, "the function");
  instance& combine = all.instantiate(*functions.combine, {total, total});
  widen(combine, "`op`");
  const auto assigned = [&](const char* to, const instance& from, const std::string& call) {
    value result({"result"}, from.result.value_or(type()));
    result.is_simple = true;
    return fmt::format("{{ const auto result = {}; {} = {}; }}", call, to,
                       function(all, combine).convert(result, total, from.source->tree).code);
  };
  const std::string spelled = all.spell(total);
  return fmt::format(
      "extern \"C\" void ferry_load(const ferry_root* ferry, long i, {0}* to) {1}\n"
      "extern \"C\" void ferry_combine(const ferry_root* ferry, {0}* left, const {0}* right) {2}\n"
      "extern \"C\" void ferry_finish(const ferry_root* ferry, {0}* total) {{ {0} first; {3} {4} }}\n",
      spelled, assigned("*to", body, body.symbol + "(i, ferry)"),
      assigned("*left", combine, combine.symbol + "(*left, *right, ferry)"),
      assigned("first", init, init.symbol + "(ferry)"),
      assigned("*total", combine, combine.symbol + "(first, *total, ferry)"));
}

}  // namespace

loop_translation to_loop(const loop_functions& functions, const std::vector<slot>& slots) {
  unit all(target::loop, true, slots);
  all.symbols = {"i", "j", "k", "to", "left", "right", "total", "first", "result"};
  std::string hooks;
  type total;
  all.settle([&] {
    const instance& body = all.instantiate(*functions.body, std::vector(functions.rank, plain(dtype::int64)));
    const std::vector<std::string> names{"i", "j", "k"};
    const auto indices = fmt::format("{}", fmt::join(names.begin(), names.begin() + functions.rank, ", "));
    try {
      hooks =
          functions.combine != nullptr
              ? reduction_hooks(all, functions, body, total)
              : fmt::format("extern \"C\" void ferry_iterate(const ferry_root* ferry, long {}) {{ {}({}, ferry); }}\n",
                            replaced(indices, ", ", ", long "), body.symbol, indices);
    } catch (const translation_error& error) {
      all.note_error(error);
    }
  });
  loop_translation made{.text = declare_root(all) + all.text(false) + "# 1 \"<hooks>\"\n" + hooks,
                        .checks = all.checks,
                        .result = all.describe_passed(total)};
  for (std::size_t k = 0; k < slots.size(); ++k) made.is_written.push_back(all.written_slots.contains(k));
  if (functions.combine != nullptr) std::tie(made.result_size, made.result_alignment) = measure(total);
  return made;
}

}  // namespace ferry::transpile
