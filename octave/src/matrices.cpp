// Diagonals, triangles, padding, and products other than `*`.
#include <map>

#include "forms.hpp"
#include "host.hpp"
#include "operators.hpp"

namespace ferry::ocl {
namespace {

using nd::array;

bool is_plane(const call& given, int position) {
  return position < given.count() && is_full_matrix(given[position]) && given[position].ndims() == 2;
}

/// The stored matrix is the transpose, so its diagonals have the other sign.
std::optional<std::int64_t> stored_offset(const call& given) {
  if (!is_plane(given, 0) || given.count() > 2) return std::nullopt;
  const std::optional<std::int64_t> offset = given.count() == 1 ? 0 : given.whole_number(1);
  return offset ? std::optional(-*offset) : std::nullopt;
}

octave_value_list diagonal(const call& given) {
  const std::optional<std::int64_t> offset = stored_offset(given);
  if (!offset) return through_host(given);
  const array x = elements_of(given[0]);
  if (!is_line(given[0])) return wrap(nd::diagonal(x, *offset), given[0].islogical());
  return in_form(*offset == 0 ? form::diagonal : form::full,
                 wrap(nd::diagonal_matrix(x.reshape({-1}), *offset), given[0].islogical()));
}

octave_value_list triangle(const call& given) {
  const std::optional<std::int64_t> offset = stored_offset(given);
  if (!offset) return through_host(given);
  const auto part = given.name == "tril" ? nd::upper_triangle : nd::lower_triangle;
  return wrap(part(elements_of(given[0]), *offset), given[0].islogical());
}

octave_value_list kronecker(const call& given) {
  bool is_usual = given.count() > 1;
  for (int k = 0; k < given.count(); ++k) is_usual &= is_plane(given, k);
  if (!is_usual) return through_host(given);
  octave_value product = given[0];
  for (int k = 1; k < given.count(); ++k) product = kronecker_product(product, given[k]);
  return product;
}

octave_value_list cross(const call& given) {
  if (given.count() < 2 || given.count() > 3 || !given[0].isfloat() || !given[1].isfloat() ||
      given[0].dims() != given[1].dims())
    return through_own_code(given);
  const dim_vector dims = given[0].dims();
  int dimension = given.count() == 3 ? given.valid_dimension(2, given[0]).value_or(dims.ndims()) : 0;
  while (given.count() == 2 && dimension < dims.ndims() && dims(dimension) != 3) ++dimension;
  if (dimension == dims.ndims() || dims(dimension) != 3) return through_own_code(given);
  const dtype type = float_type_of({given[0], given[1]});
  return wrap(nd::cross(elements_as(type, given[0]), elements_as(type, given[1]), -1 - dimension));
}

/// For padarray, which has checked the arguments: a matrix, the widths before and after, and a rule or a value.
octave_value padded(const call& given) {
  static const std::map<std::string, nd::padding> rules{{"", nd::padding::constant},
                                                        {"replicate", nd::padding::edge},
                                                        {"reflect", nd::padding::reflect},
                                                        {"symmetric", nd::padding::symmetric},
                                                        {"circular", nd::padding::wrap}};
  given.expect(4, 4);
  const auto rule = rules.find(given.word(3));
  if (rule == rules.end())
    ::error(R"(padarray: "%s" is no option; give "replicate", "symmetric", "reflect" or "circular")",
            given.word(3).c_str());
  const int rank = std::max(given[0].ndims(), static_cast<int>(given[1].numel()));
  const auto widths = [&](int position) {
    const NDArray listed = given[position].array_value();
    nd::shape all(rank, 0);
    for (int k = 0; k < listed.numel(); ++k) all.at(rank - 1 - k) = static_cast<std::int64_t>(listed(k));
    return all;
  };
  const array x = elements_of(given[0]).reshape(to_shape(given[0].dims().redim(rank)));
  const array value = elements_as(x.type(), given[3].is_string() ? octave_value(0.0) : given[3]).reshape({});
  return wrap(
      nd::pad(x, widths(1), widths(2), rule->second, given[0].islogical() ? nd::cast(value != 0, x.type()) : value),
      given[0].islogical());
}

octave_value page_products(const call& given) {
  given.expect(2, 2);
  if (given[0].columns() != given[1].rows()) octave::err_nonconformant("pagefun", given[0].dims(), given[1].dims());
  const dtype type = float_type_of({given[0], given[1]});
  return wrap(nd::matmul(elements_as(type, given[1]), elements_as(type, given[0])));
}

}  // namespace

void add_matrix_functions(function_table& all) {
  all["diag"] = diagonal;
  all["tril"] = all["triu"] = triangle;
  all["kron"] = kronecker;
  all["cross"] = cross;
  all["pad"] = padded;
  all["page_products"] = page_products;
}

}  // namespace ferry::ocl
