#include "ocl_matrix.hpp"

#include <algorithm>

#include "array/strides.hpp"
#include "array/value_range.hpp"
#include "complex_arithmetic.hpp"
#include "domains.hpp"
#include "forms.hpp"
#include "indexing.hpp"
#include "operators.hpp"

namespace ferry::ocl {
namespace {

std::vector<int> registered_ids;

/// With no trailing singleton dimension past the second.
nd::array trimmed(nd::array elements) {
  const nd::shape sizes = to_shape(to_dims(elements.shape()));
  return sizes == elements.shape() ? std::move(elements) : elements.reshape(sizes);
}

octave_value rearranged(const ocl_matrix& from, nd::array elements) {
  return in_form(form_of_rearranged(shared(from)), wrap(std::move(elements), from.islogical()));
}

}  // namespace

ocl_matrix::ocl_matrix(dtype type, std::optional<nd::array> elements, bool is_logical)
    : type_(type),
      elements_(std::move(elements)),
      dims_(elements_ ? to_dims(elements_->shape()) : dim_vector()),
      is_logical_(is_logical) {
  live().insert(this);
}

ocl_matrix::~ocl_matrix() { live().erase(this); }

std::set<ocl_matrix*>& ocl_matrix::live() {
  static auto& all = *new std::set<ocl_matrix*>;
  return all;
}

void ocl_matrix::register_types(octave::type_info& types) {
  for (int k = static_cast<int>(dtype::int8); k <= static_cast<int>(dtype::complex128); ++k) {
    auto* sample = new ocl_matrix(static_cast<dtype>(k), std::nullopt, false);
    registered_ids.push_back(types.register_type(sample->type_name(), sample->class_name(), octave_value(sample)));
  }
}

const std::vector<int>& ocl_matrix::type_ids() { return registered_ids; }
int ocl_matrix::type_id() const { return registered_ids.at(static_cast<int>(type_) - 1); }

std::string ocl_matrix::type_name() const {
  const std::string stem = is_integer(type_) ? class_of(type_) + ' ' : class_of(type_) == "single" ? "float " : "";
  return "ocl " + stem + (is_complex(type_) ? "complex matrix" : "matrix");
}

void ocl_matrix::drop_all() {
  for (ocl_matrix* each : live()) {
    each->elements_.reset();
    each->facts = {};
  }
}

void ocl_matrix::store_all(const octave_value& written) {
  for (ocl_matrix* each : live()) {
    if (!each->elements_) continue;
    const nd::array same = *each->elements_;
    const bool is_dense = nd::is_row_major(same.in_memory(false).layout);
    each->elements_ = is_dense ? same : nd::concatenate({same});
    nd::forget_range(*each->elements_);
  }
  const nd::stored_elements target = elements_in(written.get_rep()).in_memory(false);
  for (ocl_matrix* each : live()) {
    if (each->elements_ && each->elements_->in_memory(false).storage == target.storage) each->facts = {};
  }
}

void ocl_matrix::evaluate_all() {
  std::vector<const nd::array*> all;
  for (const ocl_matrix* each : live()) {
    if (each->elements_) all.push_back(&*each->elements_);
  }
  nd::evaluate(all);
}

std::size_t ocl_matrix::bytes_of_all() {
  std::size_t bytes = 0;
  for (const ocl_matrix* each : live()) bytes += each->elements_ ? each->byte_size() : 0;
  return bytes;
}

octave_base_value* ocl_matrix::empty_clone() const {
  return guarded(
      [&] { return new ocl_matrix(type_, nd::full({0, 0}, nd::scalar(0).to(type_), context_device()), is_logical_); });
}

bool ocl_matrix::is_instance_of(const std::string& name) const {
  return name == "gpuArray" || name == (is_logical_ ? "logical" : class_of(type_));
}

octave_base_value::type_conv_info ocl_matrix::numeric_conversion_function() const {
  const auto fetch = [](const octave_base_value& matrix) {
    return dynamic_cast<const ocl_matrix&>(matrix).on_host().get_rep().clone();
  };
  // Told the type to expect, Octave leaves the class of the host matrix alone.
  const NDArray sample(dim_vector(2, 1), 0);
  return {fetch, (is_logical_ ? octave_value(boolNDArray(sample.dims())) : host_as(type_, sample)).type_id()};
}

const nd::array& ocl_matrix::elements() const {
  if (!elements_) ::error("ocl: this matrix belongs to a context that was destroyed; make it again");
  return *elements_;
}

nd::array& ocl_matrix::elements_to_change() { return const_cast<nd::array&>(elements()); }

void ocl_matrix::replace(nd::array elements, bool is_logical) {
  is_logical_ = is_logical;
  facts = {};
  type_ = elements.type();
  dims_ = to_dims(elements.shape());
  elements_ = trimmed(std::move(elements));
}

bool is_ocl(const octave_base_value& value) { return dynamic_cast<const ocl_matrix*>(&value) != nullptr; }
const nd::array& elements_in(const octave_base_value& matrix) {
  return dynamic_cast<const ocl_matrix&>(matrix).elements();
}

octave_value wrap(nd::array elements, bool is_logical) {
  const dtype type = elements.type();
  return new ocl_matrix(type, trimmed(nd::array(nd::operand(std::move(elements)))), is_logical);  // which is no view
}

octave_value wrap_complex(nd::array elements) {
  octave_value made = wrap(std::move(elements));
  dynamic_cast<const ocl_matrix&>(made.get_rep()).facts.stays_complex = true;
  return made;
}

form form_of(const octave_value& value) {
  if (const auto* matrix = dynamic_cast<const ocl_matrix*>(&value.get_rep())) return matrix->facts.held_as;
  if (value.issparse()) return form::sparse;
  if (value.isempty()) return form::full;
  return value.is_perm_matrix() ? form::permutation : value.is_diag_matrix() ? form::diagonal : form::full;
}

octave_value in_form(form wanted, const octave_value& matrix) {
  if (wanted == form::full || !is_ocl(matrix) || matrix.ndims() > 2) return matrix;
  const bool is_usual = matrix.isfloat() && nd::part_type(type_of(matrix)) == usual_real();
  const bool exists = wanted == form::sparse
                          ? is_usual || matrix.islogical()
                          : matrix.numel() > 1 && (wanted == form::diagonal ? matrix.isfloat() : is_usual);
  if (!exists) return matrix;
  auto* made = new ocl_matrix(dynamic_cast<const ocl_matrix&>(matrix.get_rep()));
  made->facts.held_as = wanted;
  return made;
}

octave_value narrowed(const octave_value& value) {
  const auto* matrix = dynamic_cast<const ocl_matrix*>(&value.get_rep());
  if (matrix == nullptr || !matrix->iscomplex() || matrix->facts.stays_complex) return value;
  nd::array elements = narrowed(matrix->elements());
  matrix->facts.stays_complex = is_complex(elements.type());
  return matrix->facts.stays_complex ? value : in_form(form_of(value), wrap(std::move(elements)));
}

octave_value ocl_matrix::on_host() const {
  octave_value host = guarded([&] { return is_logical_ ? download_truth(elements()) : download(elements()); });
  host.maybe_mutate();
  return host;
}

octave_value ocl_matrix::subsref(const std::string& type, const std::list<octave_value_list>& indices) {
  if (type[0] != '(') ::error("ocl: an OCL matrix cannot be indexed with %c; use parentheses", type[0]);
  return do_index_op(indices.front(), false).next_subsref(type, indices);
}

octave_value ocl_matrix::do_index_op(const octave_value_list& indices, bool /*may_resize*/) {
  return guarded([&] {
    const octave_value part = wrap(read_part(elements(), indices), is_logical_);
    return in_form(form_of_part(shared(*this), indices), part);
  });
}

octave_value ocl_matrix::subsasgn(const std::string& type, const std::list<octave_value_list>& indices,
                                  const octave_value& value) {
  if (type != "(") ::error("ocl: an OCL matrix takes an assignment only as A(...) = value; write it so");
  const form kept_form = form_of_rearranged(shared(*this));
  guarded([&] {
    if (value.isnull()) return replace(without(elements(), indices.front()), is_logical_);
    // In Octave a mask takes doubles and integers as truths, and gives way to singles and complex numbers.
    const bool stays_logical = is_logical_ && !value.iscomplex() && value_type_of(value) != dtype::float32;
    const dtype kept = is_logical_ && !stays_logical ? usual_real() : type_;
    const dtype type =
        !value.iscomplex() ? kept : nd::promote(is_integer(kept) ? usual_real() : kept, dtype::complex64);
    const nd::array part = !stays_logical  ? elements_as(type, without_signed_zeros(value))
                           : is_ocl(value) ? nd::cast(truths_of(value), type)
                                           : upload(type, value.bool_array_value(true));
    if (std::optional<nd::array> other = write_part(elements_to_change(), indices.front(), part))
      replace(std::move(*other), stays_logical);
    is_logical_ = stays_logical;
    facts = {};
  });
  if (dims_.ndims() == 2) facts.held_as = kept_form;
  return octave_value(this, true);
}

octave_value ocl_matrix::reshape(const dim_vector& dims) const {
  if (dims.numel() != dims_.numel())
    ::error("reshape: can't reshape %s array to %s array", dims_.str().c_str(), dims.str().c_str());
  return guarded([&] { return rearranged(*this, elements().reshape(to_shape(dims))); });
}

octave_value ocl_matrix::permute(const Array<int>& order, bool inverts) const {
  const auto rank = static_cast<int>(order.numel());
  const std::set<int> distinct(order.data(), order.data() + rank);
  if (rank < dims_.ndims() || std::ssize(distinct) != rank || *distinct.begin() != 0 ||
      *distinct.rbegin() != rank - 1) {
    ::error("permute: the order must name each of the %d dimensions once", std::max<int>(rank, dims_.ndims()));
  }
  std::vector<int> axes(rank);
  for (int k = 0; k < rank; ++k) axes[rank - 1 - (inverts ? order(k) : k)] = rank - 1 - (inverts ? k : order(k));
  return guarded([&] { return rearranged(*this, elements().reshape(to_shape(dims_.redim(rank))).permute(axes)); });
}

octave_value ocl_matrix::resize(const dim_vector& dims, bool /*fills*/) const {
  return guarded([&] { return rearranged(*this, resized(elements(), dims)); });
}

octave_value ocl_matrix::squeeze() const {
  nd::shape sizes = to_shape(dims_);
  if (sizes.size() == 2) return shared(*this);
  std::erase(sizes, 1);
  return reshape(to_dims(sizes));
}

octave_value ocl_matrix::map(unary_mapper_t function) const {
  return guarded([&] {
    const char* name = get_umap_name(function);
    return as_mapped(name, shared(*this), apply_mapper(name, shared(*this)));
  });
}

octave_idx_type ocl_matrix::nnz() const {
  return guarded(
      [&] { return nd::reduce(nd::fold::sum, nd::cast(elements() != 0, dtype::int64)).item().as<std::int64_t>(); });
}

void ocl_matrix::print(std::ostream& out, bool as_syntax) { print_raw(out, as_syntax); }

void ocl_matrix::print_raw(std::ostream& out, bool as_syntax) const {
  indent(out);
  out << "  " << dims_.str() << ' ' << type_name()
      << (elements_ ? " on " + elements_->device().id() : " of a destroyed context");
  newline(out);
  if (!elements_) return;
  newline(out);
  on_host().print(out, as_syntax);
}

bool ocl_matrix::print_name_tag(std::ostream& out, const std::string& name) const {
  indent(out);
  out << name << " =";
  newline(out);
  newline(out);
  return true;
}

}  // namespace ferry::ocl
