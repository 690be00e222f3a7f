// The OCL matrix as a value of Octave's interpreter. matrix.hpp has what the functions of matrices use.
#pragma once

#include <functional>
#include <set>

#include "matrix.hpp"

namespace ferry::ocl {

/// One class serves all twelve of the types that Octave knows, and `type_` chooses among them.
///
/// The elements have Octave's dimensions in reverse, with no trailing 1 past the second. A mask holds only 0 and 1, in
/// the type of its class. Every object is in live(), so that destroying the context can take its elements away. Its
/// type and its dimensions outlast them, so Octave can still list it.
class ocl_matrix final : public octave_base_value {
 public:
  ocl_matrix(dtype type, std::optional<nd::array> elements, bool is_logical);
  ocl_matrix(const ocl_matrix& other) : ocl_matrix(other.type_, other.elements_, other.is_logical_) {
    dims_ = other.dims_;
    facts = other.facts;
  }
  ocl_matrix& operator=(const ocl_matrix&) = delete;
  ~ocl_matrix() override;

  /// Set while Octave's own concatenation runs, which would hand an object back to its method.
  static inline bool is_joining = false;

  /// How the host would hold these elements. A write clears them, though a sparse matrix stays sparse.
  struct host_facts {
    bool stays_complex = false;
    form held_as = form::full;
    std::optional<nd::array> is_all_real;  ///< once it was asked of the device
  };
  mutable host_facts facts;

  static void register_types(octave::type_info& types);
  static const std::vector<int>& type_ids();
  /// Makes every matrix raise on use, and frees its memory.
  static void drop_all();
  /// For a kernel that writes in place. It leaves no pending work, no shared memory but that of whole matrices and
  /// their contiguous parts, and no facts about values that a write to `written` could change.
  static void store_all(const octave_value& written);
  /// Queues the pending work of every matrix.
  static void evaluate_all();
  static std::size_t bytes_of_all();

  /// This turns false when its context is destroyed.
  bool has_elements() const { return elements_.has_value(); }
  const nd::array& elements() const;
  /// The caller may change them in place, since Octave has seen to it that no other variable has this value.
  nd::array& elements_to_change();
  void replace(nd::array elements, bool is_logical);

  int type_id() const override;
  std::string type_name() const override;
  std::string class_name() const override { return "ocl_" + class_of(type_); }
  octave_base_value* clone() const override { return new ocl_matrix(*this); }
  octave_base_value* empty_clone() const override;
  bool is_instance_of(const std::string& name) const override;

  dim_vector dims() const override { return dims_; }
  std::size_t byte_size() const override { return dims_.numel() * size_of(type_); }
  bool is_defined() const override { return true; }
  bool is_constant() const override { return true; }
  /// Only for an object does Octave look for the method `colon`, which `1:n` needs.
  bool isobject() const override { return dims_.numel() == 1 && !is_joining; }
  bool is_matrix_type() const override { return true; }
  bool isnumeric() const override { return !is_logical_; }
  bool isreal() const override { return !is_complex(type_); }
  bool iscomplex() const override { return is_complex(type_); }
  bool isfloat() const override { return !is_logical_ && !is_integer(type_); }
  bool isinteger() const override { return !is_logical_ && is_integer(type_); }
  bool islogical() const override { return is_logical_; }

  using octave_base_value::subsref;
  octave_value subsref(const std::string& type, const std::list<octave_value_list>& indices) override;
  octave_value_list subsref(const std::string& type, const std::list<octave_value_list>& indices,
                            int /*results*/) override {
    return subsref(type, indices);
  }
  octave_value do_index_op(const octave_value_list& indices, bool /*may_resize*/) override;
  octave_value subsasgn(const std::string& type, const std::list<octave_value_list>& indices,
                        const octave_value& value) override;

  octave_value reshape(const dim_vector& dims) const override;
  octave_value permute(const Array<int>& order, bool inverts) const override;
  octave_value resize(const dim_vector& dims, bool /*fills*/) const override;
  octave_value squeeze() const override;
  octave_value map(unary_mapper_t function) const override;
  octave_idx_type nnz() const override;

  // These download.
  octave_value on_host() const;
  /// Octave asks for it where an OCL matrix is assigned into a host one.
  type_conv_info numeric_conversion_function() const override;
  /// `switch` asks for it.
  octave_value all(int dimension) const override { return on_host().all(dimension); }
  bool is_true() const override { return on_host().is_true(); }
  octave::idx_vector index_vector(bool integers) const override { return on_host().index_vector(integers); }
  double double_value(bool forces) const override { return on_host().double_value(forces); }
  NDArray array_value(bool forces) const override { return on_host().array_value(forces); }
  boolNDArray bool_array_value(bool warns) const override { return on_host().bool_array_value(warns); }
  octave_value as_double() const override { return on_host().as_double(); }
  octave_value as_single() const override { return on_host().as_single(); }
  octave_value as_int8() const override { return on_host().as_int8(); }
  octave_value as_int16() const override { return on_host().as_int16(); }
  octave_value as_int32() const override { return on_host().as_int32(); }
  octave_value as_int64() const override { return on_host().as_int64(); }
  octave_value as_uint8() const override { return on_host().as_uint8(); }
  octave_value as_uint16() const override { return on_host().as_uint16(); }
  octave_value as_uint32() const override { return on_host().as_uint32(); }
  octave_value as_uint64() const override { return on_host().as_uint64(); }

  void print(std::ostream& out, bool as_syntax) override;
  void print_raw(std::ostream& out, bool as_syntax) const override;
  bool print_name_tag(std::ostream& out, const std::string& name) const override;
  void short_disp(std::ostream& out) const override { out << dims_.str() << ' ' << type_name(); }

  // saving.cpp
  bool save_ascii(std::ostream& out) override;
  bool load_ascii(std::istream& in) override;
  bool save_binary(std::ostream& out, bool as_floats) override;
  bool load_binary(std::istream& in, bool swaps, octave::mach_info::float_format format) override;
  bool save_hdf5(octave_hdf5_id place, const char* name, bool as_floats) override;
  bool load_hdf5(octave_hdf5_id place, const char* name) override;

 private:
  static std::set<ocl_matrix*>& live();
  bool load(dtype saved, int saved_form, const std::function<bool(octave_value&)>& read);

  dtype type_;
  std::optional<nd::array> elements_;
  dim_vector dims_;
  bool is_logical_;
};

}  // namespace ferry::ocl
