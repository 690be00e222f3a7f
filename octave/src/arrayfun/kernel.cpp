#include "kernel.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <octave/errwarn.h>

#include "array/node.hpp"
#include "array/strides.hpp"
#include "operations.hpp"
#include "support/recent_set.hpp"
#include "translated/loop.hpp"

namespace ferry::ocl::arrayfun {
namespace {

/// The indices of the loop. Axes that every input steps through evenly count as one.
class element_walk {
 public:
  element_walk(unit& all, const nd::shape& sizes, const std::vector<nd::layout>& layouts) : all_(all) {
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      if (sizes[axis] == 1) continue;
      const auto continues = [&](const nd::layout& each) {
        return each.strides[axes_.back()] == each.strides[axis] * sizes[axis];
      };
      const bool merges = !axes_.empty() && std::ranges::all_of(layouts, continues);
      if (merges) axes_.pop_back();
      axes_.push_back(axis);
      if (merges) counts_.back() *= sizes[axis];
      if (!merges) counts_.push_back(sizes[axis]);
    }
    if (counts_.empty()) counts_ = {1};
    // A loop has at most three indices, so the first may stand for several.
    const std::size_t shared = counts_.size() - (box.rank = std::min<std::size_t>(counts_.size(), 3)) + 1;
    for (std::size_t k = 0; k < box.rank; ++k) {
      parameters.push_back(fmt::format("index{}", k));
      box.count[k] = counts_[shared - 1 + k];
      indices_.push_back(make::name(parameters.back()));
    }
    for (std::size_t k = shared - 1; k > 0; --k) {
      const syntax count = make::name(all.add_number(counts_[k]));
      indices_.insert(indices_.begin() + 1, make::unchecked(indices_[0], "Mod", count));
      indices_[0] = make::unchecked(indices_[0], "FloorDiv", count);
      box.count[0] *= counts_[k - 1];
    }
  }

  syntax place_in(const nd::layout& places) const {
    if (axes_.empty()) return indices_[0];  // so that one element needs no kernel of its own
    syntax place = make::literal(std::int64_t{0});
    for (std::size_t k = 0; k < axes_.size(); ++k) {
      const std::int64_t stride = places.strides[axes_[k]];
      if (stride == 0) continue;
      const syntax term =
          stride == 1 ? indices_[k] : make::unchecked(indices_[k], "Mult", make::name(all_.add_number(stride)));
      place = place.is("Constant") ? term : make::unchecked(place, "Add", term);
    }
    return place;
  }

  detail::index_box box;
  std::vector<std::string> parameters;

 private:
  unit& all_;
  std::vector<std::size_t> axes_;  ///< the fastest of each that was merged
  nd::shape counts_;
  statements indices_;
};

/// An output's class may depend on the path that an element takes. Then each type has a buffer, and one more says
/// which of them each element is in.
struct output_buffers {
  /// The function that stores a value at a place.
  syntax write_store(dtype type) {
    statements body;
    const auto store = [&](const std::string& buffer, syntax given) {
      body.push_back(make::assign(make::element(make::name(buffer), make::name("place")), std::move(given)));
    };
    if (std::ranges::count(types, type) == 0) types.push_back(type);
    const auto position = std::ranges::find(types, type) - types.begin();
    if (!names.empty()) store(names[position], make::name("result"));
    if (names.size() > 1) store(names.back(), make::number(static_cast<std::int8_t>(position)));
    body.push_back(make::give(make::number(true)));
    return make::function({"result", "place"}, std::move(body));
  }

  std::vector<dtype> types;
  std::vector<std::string> names;  ///< empty until all the types are known
};

std::vector<dtype> buffer_types(std::vector<dtype> of_output) {
  if (of_output.size() > 1) of_output.push_back(dtype::int8);
  return of_output;
}

/// As in Octave, the first element decides the class.
nd::array in_one_class(const std::vector<nd::array>& buffers) {
  if (buffers.size() == 1) return buffers.front();
  const nd::array& which = buffers.back();
  std::map<std::int64_t, std::size_t> by_first_place;
  for (std::size_t k = 0; k + 1 < buffers.size(); ++k) {
    const nd::array places =
        nd::where(which == static_cast<int>(k), nd::iota(which.shape(), which.device()), which.size());
    const auto first = nd::reduce(nd::fold::min, places).item().as<std::int64_t>();
    if (first < which.size()) by_first_place[first] = k;
  }
  nd::array result = buffers[by_first_place.begin()->second];
  dtype type = result.type();
  if (by_first_place.size() == 1) return result;
  for (const auto& [first, k] : by_first_place) type = class_for_both(type, buffers[k].type());
  result = convert(result, type);
  for (const auto& [first, k] : by_first_place) {
    const nd::array is_here = which == static_cast<int>(k);
    if (type == dtype::boolean &&
        nd::reduce(nd::fold::any, is_here && buffers[k] != 0 && buffers[k] != 1).item().as<bool>())
      warn_logical_conversion();
    result = nd::where(is_here, convert(buffers[k], type), result);
  }
  return result;
}

struct failure {
  std::string identifier;
  std::string message;
};

struct built_kernel {
  std::unique_ptr<source::generated_loop> code;
  std::vector<std::vector<dtype>> output_types;
  std::vector<failure> failures;  ///< by check
};

std::string mark_of(std::size_t check) { return fmt::format("(check {} of arrayfun)", check); }

built_kernel build(unit& all, const transpile::loop_functions& body, std::vector<output_buffers>& outputs) {
  built_kernel made;
  transpile::loop_translation translation;
  try {
    // The first translation only finds the types of the outputs.
    transpile::to_loop(body, all.slots());
    for (output_buffers& each : outputs) {
      made.output_types.push_back(buffer_types(each.types));
      for (const dtype type : made.output_types.back()) each.names.push_back(all.add_buffer(type));
    }
    all.forget_overloads();
    translation = transpile::to_loop(body, all.slots());
  } catch (const transpile::translation_error& refusal) {
    all.locate(refusal.where).refuse(refusal.what());
  }
  std::vector<std::string> marks;
  for (const auto& [where, identifier, message] : translation.checks) {
    marks.push_back(mark_of(marks.size()));
    const bool has_identifier = identifier.find(':') != std::string::npos;
    made.failures.push_back(
        {has_identifier ? identifier : "", has_identifier || identifier == plain_error
                                               ? message
                                               : fmt::format("arrayfun: {}: {}", all.locate(where).text(), message)});
  }
  made.code = translated::compile(std::move(translation), all.slots(), std::move(marks), false);
  return made;
}

/// Gives no results if one needs a widened kernel.
std::vector<nd::array> launch(const built_kernel& kernel, std::vector<std::uint64_t> root, const detail::index_box& box,
                              const nd::shape& sizes) {
  root.insert(root.begin(), source::generated_loop::probe_words, 0);
  std::vector<std::vector<nd::array>> buffers;
  for (const std::vector<dtype>& types : kernel.output_types) {
    buffers.emplace_back();
    for (const dtype type : types) {
      nd::array fresh = nd::to_array(nd::fresh_node(type, nd::row_major(sizes), context_device()));
      translated::add_stored(root, fresh.in_memory(true));
      buffers.back().push_back(std::move(fresh));
    }
  }
  try {
    kernel.code->run(&context_device(), root, box, nullptr);
    // The function may never end, so the wait is here, where Ctrl-C is heard. A later one, as when a matrix is freed,
    // could not be interrupted.
    synchronize(context_device());
  } catch (const kernel_error& failed) {
    for (std::size_t k = 0; k < kernel.failures.size(); ++k) {
      if (std::string_view(failed.what()).find(mark_of(k)) == std::string_view::npos) continue;
      if (kernel.failures[k].identifier == needs_widening) return {};
      error_with_id(kernel.failures[k].identifier.c_str(), "%s", kernel.failures[k].message.c_str());
    }
    throw;
  }
  std::vector<nd::array> results;
  results.reserve(buffers.size());
  for (const std::vector<nd::array>& each : buffers) results.push_back(in_one_class(each));
  return results;
}

/// The statements that give an element its stream of random numbers.
statements start_stream(const syntax& place) {
  const auto whole = [](std::int64_t value) { return make::literal(value); };
  const syntax zero = make::number(std::uint64_t{0});
  const syntax stream = make::name(stream_variable);
  return {make::assign(make::target(stream_variable), make::primitive("allocate", {zero, whole(2)})),
          make::assign(make::element(stream, whole(0)), make::cast(place, dtype::uint64)),
          make::assign(make::element(stream, whole(1)), zero)};
}

std::vector<nd::array> run_once(const closure& function, const std::vector<octave_value>& inputs,
                                const nd::shape& sizes, int outputs, attempt& run) {
  unit all;
  std::vector<std::string> buffers;
  std::vector<nd::layout> layouts;
  const auto is_parameter = [](const octave_value& input) { return !is_ocl(input) && input.numel() == 1; };
  for (const octave_value& each : inputs) {
    if (is_parameter(each)) continue;
    const nd::array elements = stored_form(each);
    const nd::stored_elements stored = elements.in_memory(false);
    buffers.push_back(all.add_buffer(stored, elements.type()));
    layouts.push_back(nd::stretched(stored.layout, sizes));
  }
  const element_walk walk(all, sizes, layouts);
  std::vector<meaning> arguments;
  for (std::size_t next = 0; const octave_value& each : inputs) {
    arguments.push_back(is_parameter(each) ? known(each, false)
                                           : computed(loaded(buffers[next], walk.place_in(layouts[next]), each)));
    if (!is_parameter(each)) ++next;
  }

  const location at{function.source == nullptr ? function.name : function.source->name};
  kernel_scope scope{all, run};
  lowering caller(scope, at);
  const syntax results = caller.number(caller.call(function, arguments, outputs));
  const syntax place = walk.place_in(nd::row_major(sizes));
  statements body = caller.draws() ? start_stream(place) : statements();
  std::vector<output_buffers> stores(outputs);
  statements targets;
  for (int k = 0; k < outputs; ++k) targets.push_back(make::target(fmt::format("result{}", k)));
  body.push_back(make::assign(outputs == 1 ? targets.front() : make::node("Tuple", "elts", targets), results));
  for (int k = 0; k < outputs; ++k) {
    const auto write = [&stores, k](const std::vector<dtype>& types) { return stores[k].write_store(types[0]); };
    body.push_back(
        make::evaluate(make::call(all.add_overloaded(at, "#store", write), {make::name(targets[k].id()), place})));
  }
  const transpile::loop_functions loop{
      .body = &all.function(all.add_function(at.function, make::function(walk.parameters, std::move(body)))),
      .rank = static_cast<int>(walk.box.rank)};

  static auto& kernels = *new runtime::recent_set<built_kernel>(256);
  const std::string key = fmt::format("{}{} {}", all.key(), to_string(usual_real()), run.is_widened);
  const std::shared_ptr<built_kernel> kernel =
      kernels.find(key, [&] { return std::make_shared<built_kernel>(build(all, loop, stores)); });
  return launch(*kernel, all.root(), walk.box, sizes);
}

}  // namespace

std::vector<nd::array> run_kernel(const closure& function, const std::vector<octave_value>& inputs,
                                  const nd::shape& sizes, int outputs) {
  attempt run;
  std::vector<nd::array> results = run_once(function, inputs, sizes, outputs, run);
  if (!results.empty()) return results;
  run.is_widened = true;
  results = run_once(function, inputs, sizes, outputs, run);
  for (nd::array& each : results) each = narrowed(each);
  return results;
}

}  // namespace ferry::ocl::arrayfun
