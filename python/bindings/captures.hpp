// The values that one call of a loop or a compiled function reads, and the root that its code finds them in.
#pragma once

#include <deque>
#include <span>

#include "transpile/transpile.hpp"
#include "values.hpp"

namespace ferry::python {

bool is_small(std::int64_t number);

/// One value of one call. It is made and destroyed with the GIL.
struct capture {
  explicit capture(nb::handle value);

  /// Once it is placed, the addresses from its lowest element to the end of its highest.
  std::pair<std::uintptr_t, std::uintptr_t> bytes() const;

  transpile::slot kind;  ///< with no name
  int unit_axis = -1;    ///< the last whose stride is 1
  bool is_usable = true;
  nd::scalar number = false;
  const nd::array* array = nullptr;
  std::optional<buffer> memory;
  nd::layout places;
  nd::stored_elements stored{};
};
using captures = std::deque<capture>;

/// What a translation assumes of its values. A call goes through capture_all(), place() and root_of(), in that order,
/// and only the first needs the GIL. The owner fills `is_written` from the translation before any call.
class signature {
 public:
  /// It takes ferry._lowering.outside.Signature, and the values of the first call.
  signature(nb::handle described, const nb::list& values);

  /// False if the values have other types, or break an assumption about sizes.
  bool capture_all(const nb::list& values, captures& into) const;
  /// Puts Ferry's arrays in memory. Without a target, the work goes where they are. False if two arrays overlap that
  /// were taken to be apart.
  bool place(captures& given, std::optional<device>& target) const;
  /// The first words are left to generated_loop.
  std::vector<std::uint64_t> root_of(const captures& given) const;

  std::vector<transpile::slot> slots;
  std::vector<bool> is_written;

 private:
  /// A slot, and a position among its sizes and then its strides. For a slot that holds a number, the position is zero.
  using factor = std::pair<std::size_t, std::size_t>;
  using polynomial = std::vector<std::pair<double, std::vector<factor>>>;

  std::vector<int> unit_axes_;
  std::vector<polynomial> non_negative_;
  std::vector<std::pair<std::size_t, std::size_t>> apart_;
};

}  // namespace ferry::python
