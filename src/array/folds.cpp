#include "array/folds.hpp"

#include <array>
#include <cstdlib>
#include <limits>

#include "array/checks.hpp"
#include "array/strides.hpp"

namespace ferry::nd {
namespace {

using namespace symbolic;

scalar extreme_of(dtype type, bool highest) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (is_real(type)) return scalar(highest ? infinity : -infinity).to(type);
  const std::uint64_t lowest = is_signed_integer(type) ? std::uint64_t{1} << (8 * size_of(type) - 1) : 0;
  return scalar(highest ? ~lowest : lowest).to(type);
}

constexpr std::size_t place_offset = 8;

}  // namespace

fold_recorder::fold_recorder(fold how, dtype given, bool with_places)
    : how_(how), type_(how >= fold::any ? dtype::boolean : given), has_places_(with_places) {
  if (is_extreme()) check_not_complex(name(), given);
  if (with_places && !is_extreme()) refuse(name(), "it has no places; ask for those of a minimum or a maximum");
}

std::string_view fold_recorder::name() const {
  return std::array{"sum", "product", "min", "max", "fmin", "fmax", "any", "all"}.at(static_cast<int>(how_));
}

scalar fold_recorder::neutral_value() const {
  if (how_ == fold::sum || how_ == fold::any) return scalar(0).to(type_);
  if (!is_extreme()) return scalar(1).to(type_);
  if (how_ >= fold::fmin && is_real(type_)) return scalar(std::numeric_limits<double>::quiet_NaN()).to(type_);
  return extreme_of(type_, how_ == fold::min || how_ == fold::fmin);
}

total fold_recorder::combine(const total& left, const total& right) const {
  if (!has_places_) {
    constexpr std::array operations{operation::add,        operation::multiply,   operation::minimum,
                                    operation::maximum,    operation::fmin,       operation::fmax,
                                    operation::logical_or, operation::logical_and};
    return {compute(operations.at(static_cast<int>(how_)), left.value, right.value)};
  }
  const auto beats = [&](symbol a, symbol b) {
    const symbol by_value = how_ == fold::min || how_ == fold::fmin ? a < b : a > b;
    return by_value || (how_ < fold::fmin ? is_nan(a) && !is_nan(b) : is_nan(b) && !is_nan(a));
  };
  const symbol a = left.value.real;
  const symbol b = right.value.real;
  const symbol takes_right = beats(b, a) || (!beats(a, b) && right.place < left.place);
  return {choose(takes_right, b, a), choose(takes_right, right.place, left.place)};
}

total fold_recorder::start() const {
  return {parameter(neutral_value()), has_places_ ? parameter(std::numeric_limits<std::int64_t>::max()) : symbol()};
}

void fold_recorder::add(const total& running, const total& next) const {
  const total sum = combine(running, next);
  set_element(running.value, sum.value);
  if (has_places_) set(running.place, sum.place);
}

std::size_t fold_recorder::bytes() const { return has_places_ ? place_offset + sizeof(std::int64_t) : size_of(type_); }
std::size_t fold_recorder::alignment() const { return has_places_ ? sizeof(std::int64_t) : size_of(part_type(type_)); }

total fold_recorder::read_argument(int position) const {
  const dtype part = part_type(type_);
  const symbol first = record::read_argument(position, 0, part);
  if (is_complex(type_)) return {{first, record::read_argument(position, size_of(part), part)}};
  return {first, has_places_ ? record::read_argument(position, place_offset, dtype::int64) : symbol()};
}

void fold_recorder::write_argument(int position, const total& found) const {
  record::write_argument(position, 0, found.value.real.code);
  if (is_complex(type_)) record::write_argument(position, size_of(type_) / 2, found.value.imag.code);
  if (has_places_) record::write_argument(position, place_offset, found.place.code);
}

void fold_recorder::record_combine_hook() const {
  record::begin_hook(detail::hook_kind::combine);
  const total left = read_argument(0);
  write_argument(0, combine(left, read_argument(1)));
}

std::vector<const node*> fold_nodes::roots() const {
  if (places == nullptr) return {values.get()};
  return {values.get(), places.get()};
}

void fold_nodes::store(symbol place, const total& found) const {
  nd::store(values->memory->get(), place, found.value);
  if (places != nullptr) nd::store(places->memory->get(), place, found.place);
}

fold_nodes fold_nodes::fresh(const layout& dense) const {
  return {fresh_node(values->type, dense, values->device()),
          places == nullptr ? nullptr : fresh_node(dtype::int64, dense, values->device())};
}

fold_nodes fold_input(const fold_recorder& folding, node_ptr x, const std::vector<int>& axes) {
  fold_nodes input{converted(std::move(x), folding.type())};
  if (!folding.has_places()) return input;
  const shape& sizes = input.values->shape;
  const layout along = row_major(sizes_along(sizes, axes));
  layout numbering{sizes, std::vector<std::int64_t>(sizes.size())};
  for (std::size_t k = 0; k < axes.size(); ++k) numbering.strides[axes[k]] = along.strides[k];
  input.places = places_node(numbering, input.values->device());
  return input;
}

int fastest_axis(const node& x) {
  const layout order = x.kind == node_kind::stored ? x.places : x.dense_layout();
  int fastest = -1;
  for (const int axis : all_axes(x.shape)) {
    if (x.shape[axis] == 1 || order.strides[axis] == 0) continue;
    if (fastest < 0 || std::abs(order.strides[axis]) < std::abs(order.strides[fastest])) fastest = axis;
  }
  return fastest;
}

}  // namespace ferry::nd
