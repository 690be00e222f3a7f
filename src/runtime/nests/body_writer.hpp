#pragma once

// Writes a schedule's statements in the dialect.

#include <fmt/format.h>

#include <array>
#include <functional>
#include <optional>

#include "runtime/nests/schedule.hpp"

namespace ferry::runtime::nests {

/// A kernel's text as it grows.
class kernel_text {
 public:
  template <class... Value>
  void line(fmt::format_string<Value...> form, Value&&... values) {
    line_if({}, fmt::format(form, std::forward<Value>(values)...));
  }
  /// Neighbouring lines with one condition share a block. An empty condition is true.
  void line_if(const std::string& condition, std::string_view text);
  /// `head` is what stands before the brace.
  void block(std::string_view head, const std::function<void()>& write);

  /// A new array in local memory.
  std::string local_array(module::register_kind type, std::size_t count);
  /// The array `scratch` has at least this many bytes. Each user of it starts with a barrier.
  void need_scratch(std::size_t bytes) { scratch_bytes_ = std::max(scratch_bytes_, bytes); }
  /// The offset of bytes in `scratch` that nothing else gets from here.
  std::size_t take_scratch(std::size_t bytes);
  /// For text that runs instead of all that came before.
  void reuse_scratch() { scratch_taken_ = 0; }
  std::size_t local_bytes() const { return array_bytes_ + scratch_bytes_; }

  std::string finish();

 private:
  std::string text_;
  std::string open_condition_;
  std::size_t depth_ = 1;
  std::string arrays_;
  std::size_t array_bytes_ = 0;
  std::size_t scratch_bytes_ = 0;
  std::size_t scratch_taken_ = 0;
};

const char* type_name(module::register_kind type);
/// An element of `scratch`, by its offset in bytes.
std::string scratch_at(module::register_kind type, std::string_view offset);

/// Each statement is written once for each of an item's copies that it differs between, and all those before the next
/// statement, so that their loads overlap. The text round it defines `base0`, `base1` and so on: the position of the
/// item's first copy in each dimension.
class body_writer {
 public:
  /// The terms in `assumed` are known to be true.
  body_writer(const schedule& plan, kernel_text& out, std::vector<int> assumed = {});
  body_writer(const body_writer&) = delete;
  body_writer& operator=(const body_writer&) = delete;
  virtual ~body_writer() = default;

  /// Declares their variables in the open block, and computes them.
  void write(std::span<const int> statements);
  /// The same for all the iteration, which is skipped where `only_if` is false.
  void write_iteration(std::string only_if = {});
  std::string name(int number) const;
  /// Of the present copies. Empty if all are known to be true.
  std::string condition(std::span<const int> terms) const;
  /// Writes the tests of these terms for all copies, with nothing computed yet, and returns their conjunction.
  std::string test_early(std::span<const int> terms);

 protected:
  /// Terms that are no statements: the text gives them.
  static constexpr int is_wanted = -2;
  static constexpr int has_trip = -3;

  void write_statements(std::span<const int> statements);
  virtual void write_statement(int number);
  virtual void write_loop(int loop);
  /// Writes the `for`, once the loop is known to be entered.
  virtual void write_trips(int loop);
  /// `trip` counts the trips, if the loop is counted.
  void write_trip(int loop, const std::string& trip);

  void declare(std::span<const int> statements);
  /// The variable that keeps a carried value between trips.
  std::string kept(int carried) const;
  dimension_set variance(int number) const;
  /// Runs `write` for each choice of copies in those of these dimensions that are not fixed yet, and fixes them
  /// meanwhile.
  void for_each_copy(dimension_set dimensions, const std::function<void()>& write);
  /// Whether the terms hold for any of the copies that are not fixed.
  std::string holds_for_any_copy(std::span<const int> terms);
  /// How far the present copy lies from the item's first.
  unsigned copy_offset(int dimension) const;
  /// Computes a value afresh from those for which `given` has a name.
  std::string recompute(int number, const std::function<std::optional<std::string>(int)>& given,
                        std::map<int, std::string>& known);

  const schedule& plan_;
  const nest_tree& tree_;
  kernel_text& out_;
  /// Terms of the loops round the present statement that hold for only some of the items or copies that have entered.
  std::vector<int> activity_;
  dimension_set fixed_ = 0;
  std::vector<int> assumed_;

 private:
  /// Makes one copy of a held load, for all its trips.
  void hold(int load);
  std::string suffix(dimension_set dimensions) const;

  const std::vector<dimension_set> variances_;
  const dimension_set copied_;
  std::array<unsigned, schedule::most_dimensions + 1> copy_{};
  std::string wanted_;
  int recomputed_ = 0;
};

}  // namespace ferry::runtime::nests
