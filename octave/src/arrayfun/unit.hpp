// All that one call of arrayfun hands to the translator, and the values that its kernel reads.
//
// A unit is made afresh for each call, from the functions as they are then. Its key spells out all that goes into the
// code, so a kernel that was built for an equal key is never stale.
#pragma once

#include <deque>
#include <map>

#include "../matrix.hpp"
#include "nodes.hpp"
#include "transpile/transpile.hpp"

namespace ferry::ocl::arrayfun {

/// A place in the user's code.
struct location {
  /// Names the function and the line, for a message.
  std::string text() const;
  [[noreturn]] void refuse(const std::string& cause) const;

  std::string function;
  int line = 0;
};

class unit {
 public:
  using overload = std::function<syntax(const std::vector<dtype>&)>;

  unit() = default;
  unit(const unit&) = delete;
  unit& operator=(const unit&) = delete;
  ~unit() = default;

  /// Each of these gives the name by which the tree calls it.
  std::string add_function(const std::string& shown, syntax tree);
  /// `description` must tell it from any that would write other code.
  std::string add_overloaded(const location& at, const std::string& description, overload write);
  std::string add_number(const nd::scalar& value);
  /// The name is that of a buffer, which starts at the first element.
  std::string add_buffer(const nd::stored_elements& elements, dtype type);
  /// Adds a result's buffer, whose memory the launch appends to the root.
  std::string add_buffer(dtype type);

  const transpile::definition& function(const std::string& name) const { return *names_.at(name).function; }
  /// Overloaded functions are written anew after this.
  void forget_overloads() { overloads_.clear(); }
  location locate(const transpile::place& where) const { return {shown_.at(where.in), where.line}; }
  const std::string& key() const { return key_; }
  const std::vector<transpile::slot>& slots() const { return slots_; }
  /// The values of all slots but the results'.
  const std::vector<std::uint64_t>& root() const { return root_; }

 private:
  const transpile::definition& define(const std::string& shown, syntax tree);
  std::string add_name(transpile::outside meaning);
  std::string add_slot(const transpile::slot& kind);

  std::deque<transpile::definition> definitions_;
  std::map<const transpile::definition*, std::string> shown_;
  std::map<std::string, transpile::outside> names_;
  std::map<std::pair<std::size_t, std::vector<dtype>>, const transpile::definition*> overloads_;
  std::vector<transpile::slot> slots_;
  std::vector<std::uint64_t> root_;
  std::vector<std::shared_ptr<void>> owners_;
  std::string key_;
};

}  // namespace ferry::ocl::arrayfun
