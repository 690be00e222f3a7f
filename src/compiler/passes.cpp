#include "compiler/passes.hpp"

#include <llvm/IR/Module.h>

#include <utility>

#include "compiler/analysis/alternatives.hpp"
#include "compiler/analysis/barriers.hpp"
#include "compiler/analysis/partial_results.hpp"
#include "compiler/analysis/races.hpp"
#include "compiler/analysis/shape.hpp"
#include "compiler/analysis/shared_updates.hpp"
#include "compiler/emit/emit_functions.hpp"
#include "compiler/emit/locate_links.hpp"
#include "compiler/emit/split_at_barriers.hpp"
#include "compiler/emit/watch_points.hpp"
#include "compiler/flatten/flatten.hpp"
#include "compiler/flatten/thread_locals.hpp"
#include "compiler/ir/markers.hpp"
#include "compiler/lower/by_value.hpp"
#include "compiler/lower/check_support.hpp"
#include "compiler/lower/contract_as_host.hpp"
#include "compiler/lower/correct_alignments.hpp"
#include "compiler/lower/expand_atomics.hpp"
#include "compiler/lower/expand_intrinsics.hpp"
#include "compiler/lower/expand_memory.hpp"
#include "compiler/lower/follow_links.hpp"
#include "compiler/lower/lower_pointers.hpp"
#include "compiler/lower/lower_prints.hpp"
#include "compiler/lower/scratch.hpp"
#include "compiler/lower/set_aside.hpp"
#include "compiler/lower/split_aggregates.hpp"
#include "compiler/lower/split_coerced_structs.hpp"
#include "compiler/lower/split_wide_integers.hpp"
#include "compiler/schedule/describe_nest.hpp"

namespace ferry::compiler {
namespace {

// These give a pass the one signature of the lists.
template <void (*Run)(llvm::Function&)>
void on_function(compilation& /*unit*/, hook& at) {
  Run(*at.function);
}
template <auto Run>
void on_hook(compilation& unit, hook& at) {
  Run(unit.loop, *at.function);
}
template <void (*Run)(loop_code&)>
void on_loop(compilation& unit, hook& /*at*/) {
  Run(unit.loop);
}

bool has_free_order(compilation& unit, const hook& /*at*/) { return unit.loop.result().has_free_order; }
bool is_for_each(compilation& unit) { return unit.loop.description().traits.kind == module::loop_kind::for_each; }
bool has_updates(compilation& unit, const hook& /*at*/) { return !unit.updates.empty(); }

void copy_hook(compilation& unit, hook& at) {
  unit.original = std::exchange(at.function, unit.calls.copy_for_device(*at.function));
}

void flatten_hook(compilation& unit, hook& at) {
  unit.calls.check_guess = [&description = unit.loop.description()](llvm::Function& guess) {
    loop_code unused(description);
    lower_prints(unused, guess);
    check_support(guess);
  };
  flatten(unit.loop, *at.function, unit.calls, unit.llvm_passes);
}

void finish(compilation& unit, llvm::Function& function) {
  unit.llvm_passes.finish(function);
  expand_intrinsics(function);  // LLVM makes a sparse switch dense with a rotation.
}

void finish_hooks(compilation& unit, hook& /*at*/) {
  for (const hook& each : unit.loop.hooks()) finish(unit, *each.function);
}

/// Writes the text in which updates may be atomic, as it is before they are all made plain.
void emit_atomic_text(compilation& unit, hook& /*at*/) {
  module::module& code = unit.loop.result();
  module::hook_text plain = code.hooks;
  emit_functions(unit.loop);
  code.atomic_hooks = std::exchange(code.hooks, std::move(plain));
}

void make_updates_plain(compilation& unit, hook& at) {
  choose_plain_updates(*at.function);
  finish(unit, *at.function);
}

void read_nest(compilation& unit, hook& /*at*/) { unit.nest_copy = describe_nest(unit.loop, unit.llvm_passes); }

constexpr pass passes_of_a_hook[] = {
    {"copy_for_device", copy_hook},
    {"flatten", flatten_hook},
    {"set_aside", [](compilation& unit, hook& at) { set_aside(unit.loop.description(), *at.function); },
     [](compilation& unit, const hook&) { return !unit.loop.description().set_aside.empty(); }},
    {"allocate_scratch",
     [](compilation& unit, hook& at) { allocate_scratch(unit.loop, *at.function, unit.calls, unit.llvm_passes); },
     [](compilation&, const hook& at) { return manages_memory(*at.function); }},
    {"split_coerced_structs",
     [](compilation& unit, hook& at) { split_coerced_structs(*at.function, unit.llvm_passes); }, has_free_order},

    // These leave scalars, and accesses whose alignments are right.
    {"lower_prints", on_hook<lower_prints>},
    {"check_support", on_function<check_support>, nullptr, pass_product::manifest},
    {"drop_kept_values", on_function<drop_kept_values>,
     [](compilation&, const hook& at) { return !all_markers(*at.function, marker::keep).empty(); }},
    {"expand_memory_intrinsics", on_function<expand_memory_intrinsics>},
    {"split_aggregates", [](compilation& unit, hook& at) { split_aggregates(*at.function, unit.llvm_passes); }},
    {"expand_intrinsics", on_function<expand_intrinsics>},
    {"correct_alignments", on_hook<correct_alignments>},
    {"check_partial_results", on_hook<check_partial_results>,
     [](compilation& unit, const hook& at) {
       return at.runs_for_each_index && unit.loop.description().partial_results[1] > 0;
     },
     pass_product::manifest},

    {"contract_as_host", [](compilation& unit, hook& at) { contract_as_host(*at.function, *unit.original); },
     [](compilation& unit, const hook&) { return unit.loop.description().runs_natively; }},
    {"branch_updates",
     [](compilation& unit, hook& at) { unit.updates = branch_updates(unit.loop, *at.function, unit.llvm_passes); },
     [](compilation& unit, const hook& at) { return has_free_order(unit, at) && at.runs_for_each_index; }},

    // These leave scalars of at most 64 bits, and accesses of the form `origin + offset`.
    {"follow_links", on_hook<follow_links>},
    {"split_irregular_accesses", on_function<split_irregular_accesses>},
    {"split_wide_integers", on_function<split_wide_integers>},
    {"lower_pointers", on_hook<lower_pointers>},
    {"expand_atomics", on_hook<expand_atomics>},
    {"tidy", [](compilation& unit, hook& at) { unit.llvm_passes.tidy(*at.function); }},
};

constexpr pass passes_of_a_loop[] = {
    {"pass_scalars_by_value", on_loop<pass_scalars_by_value>},
    {"finish", finish_hooks},
    {"find_buffers", [](compilation& unit, hook&) { unit.accesses = find_buffers(unit.loop); }, nullptr,
     pass_product::manifest},
    {"mark_alternatives", [](compilation& unit, hook&) { mark_alternatives(unit.loop, unit.accesses); }, nullptr,
     pass_product::manifest},
    {"check_barriers", on_loop<check_barriers>, nullptr, pass_product::manifest},
    {"check_races", [](compilation& unit, hook&) { check_races(unit.loop, unit.accesses); },
     [](compilation& unit, const hook&) { return !unit.loop.description().has_groups(); }, pass_product::manifest},
    {"add_watch_points", [](compilation& unit, hook&) { add_watch_points(unit.loop, unit.accesses); }, has_free_order},
    {"find_shared_updates",
     [](compilation& unit, hook&) { unit.may_share_updates = may_share_updates(unit.loop, unit.accesses); },
     has_updates, pass_product::manifest},
    {"locate_links", [](compilation& unit, hook&) { locate_links(unit.loop, unit.accesses); },
     [](compilation& unit, const hook&) { return !unit.loop.result().links.empty(); }},

    {"emit_atomic_text", emit_atomic_text, [](compilation& unit, const hook&) { return unit.may_share_updates; },
     pass_product::atomic_text},
    // The nest serves every call, so it is read while updates can still go either way.
    {"describe_nest", read_nest,
     [](compilation& unit, const hook&) { return is_for_each(unit) && unit.may_share_updates; }, pass_product::nest},
    {"choose_plain_updates", make_updates_plain, has_updates},

    {"describe_shape", on_loop<describe_shape>, nullptr, pass_product::manifest},
    {"split_at_barriers", on_hook<split_at_barriers>,
     [](compilation& unit, const hook&) { return unit.loop.result().has_barriers; }},
    {"emit_functions", on_loop<emit_functions>, nullptr, pass_product::text},
    {"describe_nest", read_nest,
     [](compilation& unit, const hook&) { return is_for_each(unit) && !unit.may_share_updates; }, pass_product::nest},
};

}  // namespace

std::span<const pass> hook_passes() { return passes_of_a_hook; }
std::span<const pass> loop_passes() { return passes_of_a_loop; }

}  // namespace ferry::compiler
