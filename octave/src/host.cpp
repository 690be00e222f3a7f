#include "host.hpp"

#include <set>

#include "dispatch.hpp"
#include "forms.hpp"
#include "ocl_matrix.hpp"

namespace ferry::ocl {
namespace {

void warn_of_host(const call& given) {
  static auto& warned = *new std::set<std::string>;
  bool is_large = false;
  for (int k = 0; k < given.count(); ++k) {
    if (is_ocl(given[k]) && given[k].isempty()) return;
    is_large |= is_ocl(given[k]) && given[k].numel() > 1;
  }
  if (!is_large || warned.contains(given.name)) return;
  ::warning_with_id("ocl:on-host", "%s: this call runs on the host; gather its arguments to avoid this warning",
                    given.name.c_str());
  warned.insert(given.name);  // not before, so that a warning that was made an error is raised each time
}

octave_value_list on_host(const call& given) {
  octave_value_list values = gathered(given.arguments);
  for (int k = 0; k < given.count(); ++k) {
    if (is_ocl(given[k])) values(k) = host_in_form(form_of(given[k]), values(k));
  }
  return call_octave(given.name, values, given.results);
}

/// The first argument names the function.
call named_call(const call& given) {
  given.expect(1, given.count());
  return {given[0].string_value(), given.arguments.slice(1, given.count() - 1), given.results};
}

}  // namespace

octave_value_list gathered(octave_value_list values) {
  for (int k = 0; k < values.length(); ++k) {
    if (is_ocl(values(k))) values(k) = dynamic_cast<const ocl_matrix&>(values(k).get_rep()).on_host();
  }
  return values;
}

octave_value_list quietly_through_host(const call& given) {
  octave_value_list all = on_host(given);
  // A sparse result may be too large to store in full, unless an argument already is.
  bool takes_sparse = false;
  for (int k = 0; k < given.count(); ++k) takes_sparse |= is_ocl(given[k]) && form_of(given[k]) == form::sparse;
  for (int k = 0; k < all.length(); ++k) {
    if (is_ocl(all(k)) || (all(k).issparse() && !takes_sparse) || (!all(k).isnumeric() && !all(k).islogical()))
      continue;
    const dtype type = all(k).is_double_type() ? float_type_of({all(k)}) : type_of(all(k));
    all(k) = in_form(form_of(all(k)), wrap(upload(type, all(k)), all(k).islogical()));
  }
  return all;
}

octave_value_list through_host(const call& given) {
  octave_value_list all = quietly_through_host(given);
  warn_of_host(given);
  return all;
}

octave_value_list through_own_code(const call& given) {
  return call_octave("builtin", ovl(given.name).append(given.arguments), given.results);
}

void add_host_functions(function_table& all) {
  all["gathering"] = [](const call& given) {
    const call inner = named_call(given);
    return call_octave(inner.name, gathered(inner.arguments), inner.results);
  };
  all["through_host"] = [](const call& given) { return through_host(named_call(given)); };
  all["on_host"] = [](const call& given) {
    const call inner = named_call(given);
    octave_value_list results = on_host(inner);
    warn_of_host(inner);
    return results;
  };
}

}  // namespace ferry::ocl
