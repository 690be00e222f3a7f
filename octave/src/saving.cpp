// A saved matrix is its logical flag, and then what Octave saves for the same matrix on the host. In HDF5 the flag
// is an attribute, which only a mask has. Users keep such files, so each must always load. A form other than full
// is a line before the flag, the flag's upper bits, or another attribute.
#include <octave/ls-hdf5.h>
#include <octave/ls-oct-text.h>

#include "ocl_matrix.hpp"

namespace ferry::ocl {
namespace {

constexpr const char* mask_attribute = "OCL_LOGICAL";
constexpr int form_count = static_cast<int>(form::sparse) + 1;

std::string form_attribute(int number) { return "OCL_FORM_" + std::to_string(number); }

/// Octave 7 fails to write complex singles to HDF5.
dtype type_in_hdf5(dtype type) { return is_complex(type) ? dtype::complex128 : type; }

}  // namespace

bool ocl_matrix::load(dtype saved, int saved_form, const std::function<bool(octave_value&)>& read) {
  octave_value host = host_as(saved, NDArray(dim_vector(2, 1), 0));
  if (saved_form < 0 || saved_form >= form_count || !read(host)) return false;
  guarded([&] { replace(upload(type_, host), is_logical_); });
  facts.held_as = static_cast<form>(saved_form);
  return true;
}

bool ocl_matrix::save_ascii(std::ostream& out) {
  octave_value host = guarded([&] { return download(elements()); });
  if (facts.held_as != form::full) out << "# form: " << static_cast<int>(facts.held_as) << '\n';
  out << "# logical: " << is_logical_ << '\n';
  return host.save_ascii(out);
}

bool ocl_matrix::load_ascii(std::istream& in) {
  std::string first;
  int number = 0;
  if (!extract_keyword(in, string_vector(std::list<std::string>{"form", "logical"}), first, number, true)) return false;
  const bool has_form = first == "form";
  is_logical_ = number == 1;
  return (!has_form || extract_keyword(in, "logical", is_logical_, true)) &&
         load(type_, has_form ? number : 0, [&](octave_value& host) { return host.load_ascii(in); });
}

bool ocl_matrix::save_binary(std::ostream& out, bool as_floats) {
  octave_value host = guarded([&] { return download(elements()); });
  out.put(static_cast<char>(static_cast<int>(is_logical_) + 2 * static_cast<int>(facts.held_as)));
  return host.save_binary(out, as_floats);
}

bool ocl_matrix::load_binary(std::istream& in, bool swaps, octave::mach_info::float_format format) {
  const int flags = in.get();
  is_logical_ = flags % 2 == 1;
  return load(type_, flags / 2, [&](octave_value& host) { return host.load_binary(in, swaps, format); });
}

bool ocl_matrix::save_hdf5(octave_hdf5_id place, const char* name, bool as_floats) {
  octave_value host = guarded([&] { return host_as(type_in_hdf5(type_), download(elements())); });
  return host.save_hdf5(place, name, as_floats) && (!is_logical_ || hdf5_add_attr(place, mask_attribute) >= 0) &&
         (facts.held_as == form::full ||
          hdf5_add_attr(place, form_attribute(static_cast<int>(facts.held_as)).c_str()) >= 0);
}

bool ocl_matrix::load_hdf5(octave_hdf5_id place, const char* name) {
  is_logical_ = hdf5_check_attr(place, mask_attribute);
  int number = form_count - 1;
  while (number > 0 && !hdf5_check_attr(place, form_attribute(number).c_str())) --number;
  return load(type_in_hdf5(type_), number, [&](octave_value& host) { return host.load_hdf5(place, name); });
}

}  // namespace ferry::ocl
