// arrayfun with an OCL matrix among its inputs.
#include <algorithm>

#include <octave/oct-string.h>

#include "../dispatch.hpp"
#include "../functions.hpp"
#include "kernel.hpp"

namespace ferry::ocl {
namespace arrayfun {
namespace {

struct request {
  std::vector<octave_value> inputs;
  bool is_for_each = false;  ///< an option asks for a call of the function for each element
};

/// As in Octave, options are pairs at the end, and their names may be cut short.
request read_arguments(const call& given) {
  request made;
  int count = given.count();
  for (; count > 3 && given[count - 2].is_string(); count -= 2) {
    const std::string option = given[count - 2].string_value();
    const auto is = [&](const char* name) {
      return octave::string::strncmpi(option, name, std::max<std::size_t>(option.size(), 2));
    };
    if (!is("uniformoutput") && !is("errorhandler"))
      ::error("arrayfun: unrecognized parameter ignored: %s", option.c_str());
    made.is_for_each |= is("errorhandler") || !given[count - 1].is_true();
  }
  for (int k = 1; k < count; ++k) made.inputs.push_back(given[k]);
  return made;
}

dim_vector broadcast_dims(const std::vector<octave_value>& inputs) {
  dim_vector all(1, 1);
  for (const octave_value& each : inputs) {
    const int rank = std::max(static_cast<int>(all.ndims()), each.ndims());
    const dim_vector own = each.dims().redim(rank);
    all = all.redim(rank);
    for (int k = 0; k < rank; ++k) {
      if (own(k) != all(k) && own(k) != 1 && all(k) != 1) {
        error_with_id("Octave:invalid-fun-call",
                      "arrayfun: inputs of %s and %s do not broadcast; give each dimension one size, or 1",
                      all.str().c_str(), own.str().c_str());
      }
    }
    for (int k = 0; k < rank; ++k) all(k) = own(k) == 1 ? all(k) : own(k);
  }
  return all;
}

octave_value_list apply_to_elements(const call& given) {
  given.expect(2, std::numeric_limits<int>::max());
  const request asked = read_arguments(given);
  if (asked.is_for_each) return call_octave("builtin", ovl("arrayfun").append(given.arguments), given.results);

  const std::string name = given[0].is_string() ? given[0].string_value() : "";
  const auto function = name.empty() ? closure_of(known(given[0], false)) : closure_of(name, find_function(name, {}));
  if (function == nullptr)
    error_with_id("Octave:invalid-fun-call", "arrayfun: FUNC must be a function handle, or the name of a function");
  for (const octave_value& each : asked.inputs) {
    if (!holds_numbers(each) && !each.is_string() && each.numel() != 1)
      location{function->name}.refuse("an input is " + known(each, false).describe());
  }
  const nd::shape sizes = to_shape(broadcast_dims(asked.inputs));
  const int outputs = std::max(given.results, 1);
  // Octave does not call the function then, and so knows no class.
  if (nd::count_of(sizes) == 0)
    return octave_value_list(outputs, wrap(nd::full(sizes, nd::scalar(0).to(usual_real()), context_device())));
  octave_value_list results;
  for (const nd::array& each : run_kernel(*function, asked.inputs, sizes, outputs))
    results.append(each.type() == dtype::boolean ? wrap_truth(each, usual_real()) : wrap(each.alias()));
  return results;
}

}  // namespace
}  // namespace arrayfun

void add_arrayfun(function_table& all) { all["arrayfun"] = arrayfun::apply_to_elements; }

}  // namespace ferry::ocl
