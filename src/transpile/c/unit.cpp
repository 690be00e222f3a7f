#include "transpile/c/unit.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "transpile/c/frame.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

/// The variables whose addresses C may write through.
std::set<std::string> addressed_names(const syntax& function) {
  std::set<std::string> names;
  walk(function, [&](const syntax& node) {
    if (node["func"].id() == "ADDR") names.insert(node["args"].id());
    return true;
  });
  return names;
}

/// The C function through which a translated function is called from outside. It catches a failed check.
std::string entry_for(unit& all, const instance& function) {
  const type result = function.result.value_or(type());
  std::vector<fragment> parameters{{"ferry_watch* ferry_watched"}, {all.print.spell(result) + "* ferry_result"}};
  std::vector<fragment> arguments;
  for (const type& each : function.parameters) {
    for (const type& passed : each.is == kind::pointer ? std::vector{each, firm(dtype::int64)} : std::vector{each}) {
      arguments.push_back({fmt::format("ferry_{}", arguments.size())});
      parameters.push_back({all.print.declare({passed, arguments.back().code})});
    }
  }
  return fmt::format("\nint ferry_call_{0}({1}) {{\n    FERRY_CALL({4:d}, {2}{0}({3}));\n}}\n", function.lowered.symbol,
                     listed(parameters), result.is == kind::nothing ? "" : "*ferry_result = ", listed(arguments),
                     !all.calls_libraries);
}

}  // namespace

void unit::settle(const std::function<void()>& round) {
  constexpr int most_rounds = 256;
  do {
    ++round_;
    has_changed_ = false;
    first_error_.reset();
    checks.clear();
    written_slots.clear();
    sites.clear();
    rooms.clear();
    finished_.clear();
    taken_ = reserved;
    symbols.insert(reserved.begin(), reserved.end());
    print = printer(target, is_checked);
    round();
  } while (has_changed_ && round_ < most_rounds);
  if (first_error_) throw translation_error(*first_error_);
  if (!has_changed_) return;
  const definition& last = *finished_.back()->source;
  throw translation_error(last, last.tree,
                          "the types of its variables do not settle; declare them, as in `x = new_int(...)`");
}

void unit::note_error(const translation_error& error) {
  if (!first_error_) first_error_ = error;
}

instance& unit::instantiate(const definition& source, const std::vector<type>& parameters, const demand& of_result) {
  auto known = std::ranges::find_if(instances_, [&](const instance& each) {
    return each.source == &source && each.parameters == parameters && each.of_result == of_result;
  });
  if (known == instances_.end()) {
    constexpr std::size_t most_instances = 2000;
    if (instances_.size() == most_instances) {
      throw translation_error(source, source.tree,
                              fmt::format("over {} functions are needed; call them with fewer types", most_instances));
    }
    known = instances_.insert(
        known, {&source, parameters, of_result, {source.tree, parameters, addressed_names(source.tree), rule}});
    note_change();
  }
  if (known->round != round_) {
    known->round = round_;
    known->is_in_progress = true;
    known->lowered.symbol = add_unique(taken_, c_name(source.name == "<lambda>" ? "lambda" : source.name, true));
    has_changed_ |= symbols.insert(known->lowered.symbol).second;
    known->tree.find_demands(of_result);
    try {
      function in(*this, *known);
      lower_function(in);
    } catch (const translation_error& error) {
      note_error(error);
    }
    known->is_in_progress = false;
    has_changed_ |= known->tree.take_change();
    finished_.push_back(&*known);
  }
  return *known;
}

std::string unit::text(bool with_prototypes) {
  std::vector<const procedure*> functions(finished_.size());
  std::ranges::transform(finished_, functions.begin(), [](const instance* each) { return &each->lowered; });
  return print.file(functions, with_prototypes);
}

}  // namespace ferry::transpile::c

ferry::transpile::translation ferry::transpile::to_c(const std::vector<const definition*>& functions,
                                                     const c_options& options) {
  using namespace c;
  const std::vector<slot> no_slots;
  unit all(options.is_opencl ? target::opencl : target::c99, options.is_checked, no_slots);
  std::vector<const instance*> exported;
  all.settle([&] {
    exported.clear();
    for (const definition* each : functions)
      exported.push_back(&all.instantiate(*each, declared_parameters(*each, all.target)));
  });
  translation made{all.text(options.with_prototypes), {}, all.checks};
  for (const instance* each : exported) {
    exported_function described{each->source,
                                each->lowered.symbol,
                                all.print.function(each->lowered),
                                {},
                                all.print.describe_passed(each->result.value_or(type()))};
    const std::vector<const syntax*> parameters = parameters_of(each->source->tree);
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      described.parameters.push_back(all.print.describe_passed(each->parameters[k]));
      described.parameters.back().is_written = each->written.contains((*parameters[k])["arg"].text());
    }
    made.functions.push_back(std::move(described));
    if (options.is_checked && !options.is_opencl) made.text += entry_for(all, *each);
  }
  return made;
}
