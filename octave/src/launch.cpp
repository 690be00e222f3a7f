#include "launch.hpp"

#include <cmath>
#include <deque>

#include "array/strides.hpp"
#include "context.hpp"
#include "ocl_matrix.hpp"
#include "program/runtime_arguments.hpp"
#include "runtime/memory/storage.hpp"

namespace ferry::ocl {
namespace {

using detail::kernel_argument;
using passing = kernel_argument::form;

grid to_grid(const octave_value& given) {
  const Matrix rows = given.xmatrix_value("ocl program: the work size must be a matrix of numbers");
  if (rows.isempty() || rows.rows() > 3)
    ::error("ocl program: the work size has 1 to 3 rows: items, offsets and the group's size");
  const auto row = [&](int k) {
    std::vector<std::int64_t> sizes;
    for (int column = 0; column < rows.columns() && k < rows.rows(); ++column) {
      const double size = rows(k, column);
      if (size != std::floor(size) || size < (k == 1 ? 0 : 1) || size > 0x1p62) {
        ::error("ocl program: row %d of the work size has %g; give a whole number from %d", k + 1, size,
                k == 1 ? 0 : 1);
      }
      sizes.push_back(static_cast<std::int64_t>(size));
    }
    return source::to_grid_sizes(sizes);
  };
  return {row(0), row(2), row(1)};
}

std::vector<nd::array> make_outputs(const octave_value& given) {
  Cell all = given.xcell_value("ocl program: the third argument must be a cell of the outputs' sizes");
  const bool has_types = std::any_of(all.data(), all.data() + all.numel(), std::mem_fn(&octave_value::is_string));
  if (has_types && (all.rows() != 2 || !all(1, 0).is_string())) all = all.transpose();
  if (all.isempty() || all.ndims() > 2 || (has_types ? all.rows() != 2 : !all.dims().isvector())) {
    ::error(
        "ocl program: cellout must have a size for each output, and may have their classes in a second row or column");
  }
  std::vector<nd::array> outputs;
  for (int k = 0; k < all.numel(); k += has_types ? 2 : 1) {
    const Array<octave_idx_type> sizes =
        all(k).is_string() ? Array<octave_idx_type>() : all(k).octave_idx_type_vector_value(true);
    if (sizes.isempty()) ::error("ocl program: an output has no size; give one such as [8 1]");
    const nd::shape shape(std::reverse_iterator(sizes.data() + sizes.numel()), std::reverse_iterator(sizes.data()));
    const dtype type = has_types
                           ? type_named(all(k + 1).xstring_value("ocl program: an output's class must be a string"))
                           : dtype::float64;
    outputs.push_back(nd::full(shape, nd::scalar(0).to(type), context_device()));
  }
  return outputs;
}

/// Builds a call's arguments, and keeps what they point to.
class argument_list {
 public:
  explicit argument_list(const module::signature& signature) : signature_(signature) {}

  void add_output(const nd::array& output) { add_stored(output.in_memory(true), output.type()); }

  /// The kernel gets a copy if it may write, or if the matrix is a part of its memory.
  void add_unique(const nd::array& input) {
    nd::stored_elements stored = input.in_memory(false);
    const bool is_whole = nd::is_row_major(stored.layout) && bytes_in(stored) == input.size() * size_of(input.type());
    add_stored(is_whole && !next().writes ? stored : nd::concatenate({input}).in_memory(true), input.type());
  }

  void add_slice(const octave_value& input) {
    if (next().writes) ocl_matrix::store_all(input);
    const nd::array& elements = elements_in(input.get_rep());
    nd::stored_elements stored = elements.in_memory(false);
    if (!nd::is_row_major(stored.layout)) stored = nd::concatenate({elements}).in_memory(true);
    add_stored(stored, elements.type());
    add_host(octave_uint64(stored.layout.offset));
  }

  void add_host(const octave_value& given) {
    const module::parameter& wanted = next();
    if (wanted.space == module::address_space::local && given.numel() == 1) {
      const auto count = static_cast<std::size_t>(std::max<octave_idx_type>(given.idx_type_value(true), 0));
      all.push_back({passing::local, detail::element_kind::any, 1, count * wanted.element.size, nullptr, true});
      return;
    }
    const dtype type = given.islogical()    ? dtype::uint8
                       : wanted.is_memory() ? type_of(given)
                                            : scalar_type(given, wanted);
    if (wanted.writes) return add_output(upload(type, given));  // a copy, so that the caller's stays as it is
    const octave_value& typed = host_values_.emplace_back(host_as(type, given));
    const bool is_one = given.numel() == 1 && !wanted.is_memory();
    all.push_back(described(is_one ? passing::value : passing::container, type, given.numel(), bytes_of(typed)));
  }

  std::vector<kernel_argument> all;

 private:
  static std::size_t bytes_in(const nd::stored_elements& stored) {
    return static_cast<const runtime::storage&>(*stored.storage).bytes();
  }

  /// Complex numbers pass as their parts, which suits both `float2*` and `float*`.
  static kernel_argument described(passing given, dtype type, std::size_t count, const void* address) {
    const dtype part = nd::part_type(type);
    return {is_complex(type) ? passing::container : given,
            source::element_kind_of(part),
            size_of(part),
            count * (is_complex(type) ? 2 : 1),
            address,
            true};
  }

  const module::parameter& next() const {
    static const module::parameter past_the_end;
    return all.size() < signature_.parameters.size() ? signature_.parameters[all.size()] : past_the_end;
  }

  void add_stored(const nd::stored_elements& stored, dtype type) {
    all.push_back(described(passing::container, type, bytes_in(stored) / size_of(type), stored.storage->host_data));
    all.back().storage = stored_.emplace_back(stored).storage;
  }

  /// A plain double becomes what the parameter is, if nothing is lost.
  dtype scalar_type(const octave_value& given, const module::parameter& wanted) const {
    const module::value_type& element = wanted.element;
    if (!given.is_double_type() || !given.is_real_scalar() || element.lanes > 1) return type_of(given);
    const double number = given.double_value();
    if (element.kind == module::value_kind::real && element.size == sizeof(float) &&
        static_cast<float>(number) != number && !std::isnan(number)) {
      ::error("ocl program: parameter '%s' of %s is a float, which cannot hold %.17g exactly; pass single (%g)",
              wanted.name.c_str(), signature_.name.c_str(), number, number);
    }
    if (element.kind == module::value_kind::real || number != std::floor(number) || std::abs(number) >= 0x1p63)
      return dtype::float64;
    return dtype::int64;
  }

  const module::signature& signature_;
  std::deque<octave_value> host_values_;
  std::vector<nd::stored_elements> stored_;
};

}  // namespace

octave_value_list launch(source::kernel_state& kernel, const octave_value_list& given, int results) {
  if (given.length() < 2)
    ::error("ocl program: a launch takes a kernel, a work size and cellout; see `help ocl_program`");
  const bool has_option = given.length() > 2 && given(given.length() - 1).is_string();
  const std::string option = has_option ? given(given.length() - 1).string_value() : "make_unique";
  if (option != "make_unique" && option != "slice_ofs")
    ::error(R"(ocl program: "%s" is no option; give "make_unique" or "slice_ofs")", option.c_str());
  const grid range = to_grid(given(0));
  std::vector<nd::array> outputs = make_outputs(given(1));
  if (results > std::ssize(outputs))
    ::error("ocl program: %d results were asked for, and cellout lists %zu; list each", results, outputs.size());

  argument_list arguments(kernel.signature());
  for (const nd::array& output : outputs) arguments.add_output(output);
  for (int k = 2; k < given.length() - (has_option ? 1 : 0); ++k) {
    if (!is_ocl(given(k))) {
      arguments.add_host(given(k));
    } else if (option == "slice_ofs") {
      arguments.add_slice(given(k));
    } else {
      arguments.add_unique(elements_of(given(k)));
    }
  }
  kernel.run(&context_device(), {range, {}}, arguments.all);
  octave_value_list made;
  for (nd::array& output : outputs) made.append(wrap(std::move(output)));
  return made;
}

}  // namespace ferry::ocl
