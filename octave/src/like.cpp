// Octave's own constructors, where "gpuArray", "like" or the class of an OCL matrix asks for the device.
#include <bit>

#include <ferry/expression.hpp>
#include "array/value_range.hpp"
#include "builtins.hpp"
#include "dispatch.hpp"
#include "host.hpp"

namespace ferry::ocl {
namespace {

/// A call without the options at its end.
struct constructor_call : call {
  explicit constructor_call(call whole) : call(std::move(whole)) {
    const int last = count() - 1;
    if (last > 0 && word(last - 1) == "like" && is_ocl(arguments(last))) {
      model = arguments(last);
      class_name = class_of(value_type_of(model) == dtype::boolean ? dtype::float64 : type_of(model));
      arguments.resize(last - 1);
      is_for_device = true;
    } else if (last >= 0 && word(last) == "gpuArray") {
      arguments.resize(last);
      is_for_device = true;
    }
    const std::string named = count() > 0 ? word(count() - 1) : "";
    is_for_device |= named.starts_with("ocl_");
    if (!is_for_device || named.empty()) return;
    class_name = named.starts_with("ocl_") ? named.substr(4) : named;
    arguments.resize(count() - 1);
  }

  dim_vector dims(int first) const { return count() == first ? dim_vector(1, 1) : sizes_in(*this, first, count()); }

  bool is_for_device = false;
  std::string class_name = "double";
  octave_value model;
};

/// The seed is drawn from the host's generator, so `rand ("state", 1)` and `rng` repeat the device's numbers too.
random::philox stream_seeded_by(const octave_value& two_numbers) {
  const NDArray seeds = two_numbers.array_value();
  return random::philox(std::bit_cast<std::uint64_t>(seeds(0)), std::bit_cast<std::uint64_t>(seeds(1)));
}

template <class Real>
nd::array random_reals(random::philox stream, bool is_normal, std::size_t count) {
  if (is_normal) return to_array(stream.normal<Real>(count, context_device()));
  const nd::array uniform = to_array(stream.uniform<Real>(count, context_device()));
  nd::narrow_range(uniform, {0, 1, false});
  // Octave's are never zero.
  return nd::maximum(uniform, std::numeric_limits<Real>::epsilon() / 4);
}

dtype device_type_of(const octave_value& sample) { return sample.is_double_type() ? usual_real() : type_of(sample); }

octave_value made_on_device(const constructor_call& given, builtin_function own) {
  const std::string& name = given.name;
  const dim_vector dims = given.dims(0);
  const bool is_truth = name == "true" || name == "false";
  const bool is_like_mask = given.model.islogical() && (name == "zeros" || name == "ones" || name == "eye");
  // The host makes one element, and so checks the class.
  const octave_value sample = own(is_truth ? ovl(1) : ovl(1, given.class_name), 1)(0);
  const dtype type = device_type_of(sample);
  if (name == "rand" || name == "randn") {
    const random::philox stream = stream_seeded_by(own(ovl(1, 2), 1)(0));
    const auto draw = type == dtype::float32 ? random_reals<float> : random_reals<double>;
    return wrap(draw(stream, name == "randn", dims.numel()).reshape(to_shape(dims)));
  }
  if (name == "eye" && dims.ndims() > 2) ::error("eye: an identity matrix has two dimensions; give two sizes");
  const dtype whole =
      given.model.iscomplex() && is_real(type) && !is_truth ? nd::promote(type, dtype::complex64) : type;
  nd::array elements = name == "eye"
                           ? identity(dims, whole)
                           : nd::full(to_shape(dims), {whole, bytes_of(host_as(whole, sample))}, context_device());
  elements.evaluate();
  return in_form(name == "eye" ? form::diagonal : form::full, wrap(std::move(elements), is_truth || is_like_mask));
}

octave_value_list random_whole_numbers(const call& whole) {
  const constructor_call given(whole);
  if (!given.is_for_device || given.count() == 0) return through_own_code({"randi", gathered(whole.arguments), 1});
  const octave_value bounds = gathered(ovl(given[0]))(0);
  // The host makes one element, and so checks the bounds and the class.
  const dtype type = device_type_of(through_own_code({"randi", ovl(bounds, 1, given.class_name), 1})(0));
  const int64NDArray ends = bounds.int64_array_value();
  const std::int64_t lowest = ends.numel() == 1 ? 1 : ends(0).value();
  const std::int64_t highest = ends(ends.numel() == 1 ? 0 : 1).value();
  random::philox stream = stream_seeded_by(call_octave("rand", ovl(1, 2), 1)(0));
  return wrap(convert(nd::random_integers(stream, to_shape(given.dims(1)), lowest, highest, context_device()), type));
}

}  // namespace

octave_value_list construct(const std::string& name, builtin_function own, const octave_value_list& given,
                            int results) {
  const constructor_call asked({name, given, results});
  if (!asked.is_for_device) return own(gathered(given), results);
  return guarded([&] { return made_on_device(asked, own); });
}

octave_value_list limit_of_class(const std::string& name, builtin_function own, const octave_value_list& given,
                                 int results) {
  const call asked{name, given, results};
  octave_value_list plain = given;
  for (int k = 0; k < asked.count(); ++k) {
    if (asked.word(k).starts_with("ocl_")) plain(k) = asked.word(k).substr(4);
  }
  return own(plain, results);
}

void add_random_functions(function_table& all) { all["randi"] = random_whole_numbers; }

}  // namespace ferry::ocl
