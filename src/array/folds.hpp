// What reductions and scans share. A fold combines elements two at a time, as a sum or a minimum does.
#pragma once

#include <ferry/nd/axes.hpp>

#include "array/fusion.hpp"

namespace ferry::nd {

/// What a fold has found so far. Only a fold of extremes may have a place.
struct total {
  element value;
  symbol place;
};

/// Records a fold. Each one commutes, since the lower place wins between equal extremes.
class fold_recorder {
 public:
  /// Throws argument_error if the fold does not take the type, or has no places.
  fold_recorder(fold how, dtype given, bool with_places);

  std::string_view name() const;
  dtype type() const { return type_; }
  bool has_places() const { return has_places_; }
  bool is_extreme() const { return how_ >= fold::min && how_ <= fold::fmax; }
  /// Whether the grouping decides how accurate it is.
  bool rounds() const { return how_ == fold::sum && type_ >= dtype::float32; }
  /// The identity, which leaves any other total as it is.
  scalar neutral_value() const;

  /// These two record a fold in one work-item's own loop. add() changes a total that start() gave.
  total start() const;
  void add(const total& running, const total& next) const;

  // These are for a skeleton, whose hooks pass totals through pointers.
  std::size_t bytes() const;
  std::size_t alignment() const;
  total read_argument(int position) const;
  void write_argument(int position, const total& found) const;
  void record_combine_hook() const;

 private:
  total combine(const total& left, const total& right) const;

  fold how_;
  dtype type_;
  bool has_places_;
};

/// The elements of a fold, or its results. `places` is null if it has none.
struct fold_nodes {
  std::vector<const node*> roots() const;
  total read(fusion& kernel) const { return {kernel.read(*values), places ? kernel.read(*places).real : symbol()}; }
  /// Both nodes must be stored, and have the same layout.
  void store(symbol place, const total& found) const;
  /// Makes nodes of the same types, whose elements are not yet set.
  fold_nodes fresh(const layout& dense) const;

  node_ptr values;
  node_ptr places;
};

/// Casts the elements, and numbers them along the axes.
fold_nodes fold_input(const fold_recorder& folding, node_ptr x, const std::vector<int>& axes);
/// Returns the axis along which neighbours are nearest in memory, or -1 if the node has only one distinct element.
int fastest_axis(const node& x);

}  // namespace ferry::nd
