// What gpuDevice and gputimeit need of the context's device.
#include "functions.hpp"
#include "ocl_matrix.hpp"

namespace ferry::ocl {

void add_device_functions(function_table& all) {
  all["describe_device"] = [](const call& /*given*/) {
    const device& home = context_device();
    octave_scalar_map facts;
    facts.assign("Name", home.name());
    facts.assign("Vendor", home.vendor());
    facts.assign("Id", home.id());
    facts.assign("SupportsDouble", home.has_fp64());
    facts.assign("IsGPU", home.is_gpu());
    facts.assign("TotalMemory", static_cast<double>(home.memory()));
    facts.assign("UsedMemory", static_cast<double>(ocl_matrix::bytes_of_all()));
    return ovl(facts);
  };
  all["wait"] = [](const call& /*given*/) {
    ocl_matrix::evaluate_all();
    synchronize(context_device());
    return octave_value_list();
  };
  all["exists"] = [](const call& given) {
    given.expect(1, 1);
    return ovl(is_ocl(given[0]) && dynamic_cast<const ocl_matrix&>(given[0].get_rep()).has_elements());
  };
}

}  // namespace ferry::ocl
