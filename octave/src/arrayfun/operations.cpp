#include "operations.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>
#include <octave/unwind-prot.h>

#include "../complex_arithmetic.hpp"
#include "../dispatch.hpp"
#include "../domains.hpp"
#include "limits.hpp"
#include "transpile/names.hpp"

namespace ferry::ocl::arrayfun {
namespace {

using nd::array;
using transpile::is_among;

constexpr std::string_view conversions = "double single int8 int16 int32 int64 uint8 uint16 uint32 uint64 logical";
/// OCL matrices have these.
constexpr std::string_view matrix_functions =
    "plus minus times rdivide ldivide power uplus uminus not and or eq ne lt le gt ge abs acos acosh angle arg asin "
    "asinh atan atan2 atanh bitand bitor bitshift bitxor cbrt ceil complex conj cos cosd cosh erf erfc exp expm1 fix "
    "floor gamma gammaln hypot imag isfinite isinf isnan lgamma log log10 log1p log2 max min mod real rem round roundb "
    "sign signbit sin sind sinh sqrt tan tanh";
constexpr std::string_view own_functions =
    "mtimes mrdivide mldivide mpower transpose ctranspose xor any all norm isequal isreal iscomplex eps cast gather "
    "gpuArray";

std::string renamed(const std::string& name) {
  static const std::map<std::string, std::string> for_scalars{{"mtimes", "times"},     {"mrdivide", "rdivide"},
                                                              {"mldivide", "ldivide"}, {"mpower", "power"},
                                                              {"norm", "abs"},         {"isequal", "eq"}};
  const auto found = for_scalars.find(name);
  return found == for_scalars.end() ? name : found->second;
}

/// One operation, for arguments of known types.
class operation_writer {
 public:
  operation_writer(formula& code, const std::string& name, const std::vector<operand>& operands, bool is_widened)
      : code_(code), name_(renamed(name)), is_widened_(is_widened) {
    auto next = code.parameters().begin();
    for (const operand& each : operands) {
      if (each.constant.is_defined()) {
        given_.push_back(each.constant);
      } else if (each.is_class) {
        given_.emplace_back(sample_of((next++)->type()).class_name());
      } else {
        given_.push_back(as_value(*next++));
      }
    }
  }

  array write() {
    if (name_.starts_with('#')) return own_operation();
    if (needs_of(name_) != needs::values || (name_ == "eps" && given_.at(0).is_string())) return from_classes();
    if (name_ == "cast") return cast();
    if (given_.size() == 1) {
      if (std::optional<array> made = of_one(number(0))) return *made;
    }
    if (name_ == "xor" && given_.size() == 2) return truth(number(0)) != truth(number(1));
    if (name_ == "not" && given_.size() == 1) return !truth(number(0));
    if (is_among(name_, "and or") && given_.size() >= 2) {
      array all = truth(number(0));
      for (std::size_t k = 1; k < given_.size(); ++k)
        all = name_ == "and" ? all && truth(number(k)) : all || truth(number(k));
      return all;
    }
    if (!is_among(name_, matrix_functions) || (is_among(name_, "min max") && given_.size() != 2))
      throw argument_error(fmt::format("{} does not take {} arguments in a kernel", name_, given_.size()));
    if (is_among(name_, "min max") && given_[0].islogical() && given_[1].islogical())
      return name_ == "min" ? number(0) && number(1) : number(0) || number(1);
    return std::ranges::any_of(given_, &octave_value::iscomplex) ? of_complex() : through_matrices(given_);
  }

 private:
  static octave_value as_value(const array& x) {
    return x.type() == dtype::boolean ? wrap_truth(x, usual_real()) : is_complex(x.type()) ? wrap_complex(x) : wrap(x);
  }

  static array as_array(const octave_value& x) {
    if (!is_ocl(x)) return single_number(to_scalar(x));
    return x.islogical() ? elements_of(x) != 0 : elements_of(x);
  }

  array number(std::size_t k) const { return as_array(given_.at(k)); }

  array through_matrices(const std::vector<octave_value>& arguments) const {
    octave_value_list list;
    for (const octave_value& each : arguments) list.append(each);
    return as_array(call_octave(name_, list, 1)(0));
  }

  /// Octave makes a real of each complex number whose imaginary part is zero, and some functions tell the difference.
  array of_complex() {
    std::vector<octave_value> reals = given_;
    std::vector<octave_value> narrowed = given_;
    array are_real = single_number(true);
    for (std::size_t k = 0; k < given_.size(); ++k) {
      if (!given_[k].iscomplex()) continue;
      const array z = number(k);
      reals[k] = wrap(nd::real(z));
      narrowed[k] = wrap_complex(nd::complex(nd::real(z), nd::imag(z) + 0));  // a real has no negative zero there
      are_real = are_real && nd::imag(z) == 0;
    }
    if (name_ == "complex" && given_.size() == 1) return number(0);
    if (is_among(name_,
                 "mod rem sind cosd atan2 cbrt gamma gammaln lgamma erf erfc signbit bitand bitor bitshift bitxor "
                 "complex") ||
        std::ranges::any_of(given_, &octave_value::isinteger)) {
      code_.require(are_real, fmt::format("{} takes no complex number here; take its real part", name_));
      return through_matrices(reals);
    }
    if (is_among(name_, "lt le gt ge min max rdivide ldivide sign"))
      return nd::where(are_real, through_matrices(reals), through_matrices(given_));
    const bool is_square =
        name_ == "power" && !is_ocl(given_[1]) && given_[1].isreal() && given_[1].double_value() == 2;
    if (name_ == "power" && !is_square) return nd::where(are_real, through_matrices(reals), power(narrowed));
    const bool has_cut = is_among(name_, "sqrt log log2 log10 log1p angle arg acos asin acosh atanh");
    array result = through_matrices(has_cut ? narrowed : given_);
    if (given_.size() == 1) result = with_limits(name_, number(0), result);
    if (!has_cut && !is_square && name_ != "times") return result;
    // A part that is zero may make a NaN beside an infinity, and a real has no such part. A test costs a loop less
    // than a choice would.
    if (!is_widened_) {
      code_.require(!nd::isnan(result), "the result is NaN", needs_widening);
      return result;
    }
    for (std::size_t k = 0; name_ == "times" && k < given_.size(); ++k) {
      std::vector<octave_value> mixed = given_;
      mixed[k] = reals[k];
      result = nd::where(nd::imag(number(k)) == 0, through_matrices(mixed), result);
    }
    return nd::where(are_real, through_matrices(reals), result);
  }

  /// The translator's power gives two NaNs where the host's is infinite.
  array power(const std::vector<octave_value>& arguments) {
    array plain = through_matrices(arguments);
    const array is_lost = nd::isnan(nd::real(plain)) && nd::isnan(nd::imag(plain));
    if (!is_widened_) {
      code_.require(!is_lost, "the result is NaN", needs_widening);
      return plain;
    }
    const octave_value logarithm = wrap_complex(nd::log(nd::cast(as_array(arguments[0]), plain.type())));
    const array growth = elements_of(binary(octave_value::op_el_mul, arguments[1], logarithm));
    return nd::where(is_lost, with_limits("exp", growth, nd::exp(growth)), plain);
  }

  array truth(const array& x) {
    if (x.type() == dtype::boolean) return x;
    if (!is_integer(x.type())) code_.require(!nd::isnan(x), "invalid conversion from NaN to logical");
    return x != 0;
  }

  array real_part(const array& x, const std::string& user) {
    if (!is_complex(x.type())) return x;
    code_.require(nd::imag(x) == 0, fmt::format("{} takes no complex number; take its real part", user));
    return nd::real(x);
  }

  array converted(const array& x, const std::string& to) {
    if (to == "logical") return truth(real_part(x, to));
    const dtype type = to == "double" ? usual_real() : type_named(to);
    if (is_integer(type)) return convert(real_part(x, to), type);
    return nd::cast(x, is_complex(x.type()) ? nd::promote(type, dtype::complex64) : type);
  }

  array cast() {
    const bool is_like = given_.size() == 3 && given_[1].is_string() && given_[1].string_value() == "like";
    if (!is_like && given_.size() != 2) throw argument_error("cast takes a number and a class");
    return converted(number(0), is_like ? on_host(given_[2]).class_name() : given_[1].string_value());
  }

  std::optional<array> of_one(const array& x) {
    if (is_among(name_, conversions)) return converted(x, name_);
    if (is_among(name_, "transpose gather gpuArray min max")) return x;
    if (name_ == "ctranspose") return is_complex(x.type()) ? nd::conj(x) : x;
    if (name_ == "any") return x != 0 && !nd::isnan(x);
    if (name_ == "all") return x != 0;
    if (name_ == "isreal") return is_complex(x.type()) ? nd::imag(x) == 0 : single_number(true);
    if (name_ == "iscomplex") return is_complex(x.type()) ? nd::imag(x) != 0 : single_number(false);
    if (name_ != "eps") return std::nullopt;
    if (x.type() < dtype::float32) throw argument_error("eps: X must be of a floating point type");
    // The largest number has no finite one above it.
    const array size = nd::abs(real_part(x, name_));
    const array above = nd::nextafter(size, std::numeric_limits<double>::infinity());
    return nd::where(nd::isinf(above), size - nd::nextafter(size, 0), above - size) + (size - size);
  }

  static octave_value on_host(const octave_value& x) { return is_ocl(x) ? sample_of(as_array(x).type()) : x; }

  array from_classes() const {
    const bool takes_number = name_.starts_with("is") || is_among(name_, "intmax intmin flintmax realmax realmin");
    octave_value_list list;
    for (std::size_t k = 0; k < given_.size(); ++k) {
      const bool follows_like = k > 0 && given_[k - 1].is_string() && given_[k - 1].string_value() == "like";
      if (is_ocl(given_[k]) && !takes_number && !follows_like)
        throw argument_error(fmt::format("a kernel has no matrices, and {} would make one", name_));
      list.append(on_host(given_[k]));
    }
    return as_array(call_octave(name_, list, 1)(0));
  }

  array place() {
    const std::string matrix = given_[0].string_value();
    const std::size_t count = given_.size() / 2;
    array total = single_number(std::int64_t{0});
    for (std::size_t k = count; k > 0; --k) {
      array index = real_part(number(k), "an index");
      if (index.type() == dtype::boolean) index = nd::cast(index, dtype::int32);
      const array size = nd::cast(number(count + k), dtype::int64);
      code_.require(index >= 1 && index == nd::floor(index),
                    fmt::format("an index of '{}' is not a positive integer", matrix));
      // Past 2^62 a conversion would not be defined.
      const array whole = nd::cast(
          is_real(index.type()) || index.type() == dtype::uint64 ? nd::fmin(index, std::int64_t{1} << 62) : index,
          dtype::int64);
      code_.require(whole <= size, fmt::format("an index of '{}' is out of bound", matrix));
      total = total * size + (whole - 1);
    }
    return total;
  }

  array own_operation() {
    if (name_ == "#truth") return truth(number(0));
    if (name_ == "#first") return number(0);
    if (name_ == "#place") return place();
    if (name_ == "#selects") {
      if (given_[0].islogical()) return number(0);
      code_.require(number(0) == 1, "a kernel's variables are single numbers, so an assignment cannot grow one");
      return single_number(true);
    }
    if (name_ == "#assigned") {
      const dtype type = class_for_both(number(0).type(), number(1).type());
      if (type == dtype::boolean && !given_[1].islogical())
        code_.require(number(1) == 0 || number(1) == 1, "a logical variable is assigned a value other than 0 or 1");
      return convert(number(1), type);
    }
    if (name_.starts_with("#rand")) {
      const dtype type = given_[3].string_value() == "single" ? dtype::float32 : usual_real();
      return draw(name_ == "#randn", type, number(0), number(1), number(2));
    }
    std::vector<array> range;
    range.reserve(3);
    for (std::size_t k = 0; k < 3; ++k) range.push_back(is_complex(number(k).type()) ? nd::real(number(k)) : number(k));
    return name_ == "#trips" ? count_trips(code_, range) : value_at_trip(range, number(3));
  }

  formula& code_;
  std::string name_;
  bool is_widened_;
  std::vector<octave_value> given_;
};

}  // namespace

needs needs_of(const std::string& function) {
  if (is_among(function, conversions) || is_among(function, matrix_functions) || is_among(function, own_functions))
    return needs::values;
  if (is_among(
          function,
          "isa isfloat isinteger islogical isbool isnumeric intmax intmin flintmax realmax realmin zeros ones true "
          "false pi e Inf inf NaN nan NA i j I J"))
    return needs::classes;
  if (is_among(function, "size numel length rows columns ndims")) return needs::sizes;
  if (is_among(function,
               "isempty isscalar isvector isrow iscolumn ismatrix issquare size_equal ischar iscell isstruct isfield "
               "is_function_handle issparse strcmp strcmpi lower upper class"))
    return needs::facts;
  if (is_among(function,
               "nargin nargout isargout exist narginchk print_usage error assert feval deal merge ifelse polyval rand "
               "randn randi"))
    return needs::call;
  return is_among(function, "colon horzcat vertcat sum prod mean dot linspace") ? needs::whole : needs::unknown;
}

syntax write_operation(const std::string& name, const std::vector<operand>& operands, const std::vector<dtype>& types,
                       bool is_widened) {
  std::string failure;
  try {
    formula code(types);
    const auto foresee = [&](const array& condition) {
      if (is_widened || std::ranges::any_of(types, is_complex)) return true;
      code.require(!condition, "the result is complex", needs_widening);
      return false;
    };
    const octave::unwind_protect_var<decltype(foresee_complex)> restores(foresee_complex, foresee);
    const octave::unwind_protect_var<bool> restores_too(redoes_nan_products, !is_widened);
    return code.finish(operation_writer(code, name, operands, is_widened).write());
  } catch (const octave::execution_exception& raised) {
    failure = raised.message();
  } catch (const argument_error& raised) {
    failure = raised.what();
  }
  // The branch that has it may never be taken with these types.
  formula code(types);
  std::vector<std::string> classes;
  classes.reserve(types.size());
  for (const dtype each : types) classes.push_back(sample_of(each).class_name());
  code.require(single_number(false),
               name.starts_with('#')
                   ? failure
                   : fmt::format("a kernel has no {} of {} ({}); convert the operands, or gather the matrices", name,
                                 fmt::join(classes, " and "), failure));
  return code.finish(single_number(is_among(name, "#truth #selects") ? nd::scalar(false)
                                   : name.starts_with('#')           ? nd::scalar(std::int64_t{0})
                                                                     : nd::scalar(0).to(usual_real())));
}

dtype element_type(const octave_value& value) {
  const dtype type = value_type_of(value);
  if (usual_real() == dtype::float64) return type;
  return type == dtype::float64 ? dtype::float32 : type == dtype::complex128 ? dtype::complex64 : type;
}

dtype class_for_both(dtype so_far, dtype next) {
  if (so_far == dtype::boolean && (is_complex(next) || next == dtype::float32)) so_far = usual_real();
  if (!is_complex(next)) return so_far;
  return is_integer(so_far) ? next : nd::promote(so_far, dtype::complex64);
}

array stored_form(const octave_value& matrix) {
  return is_ocl(matrix) || matrix.islogical() ? elements_of(matrix) : upload(element_type(matrix), matrix);
}

octave_value sample_of(dtype type) { return type == dtype::boolean ? octave_value(true) : host_as(type, 1.0); }

nd::scalar to_scalar(const octave_value& value) {
  if (value.numel() != 1) throw argument_error("a kernel has only single numbers, and this gives a matrix");
  if (value.islogical()) return value.is_true();
  const dtype type = element_type(value);
  return {type, bytes_of(host_as(type, value))};
}

}  // namespace ferry::ocl::arrayfun
