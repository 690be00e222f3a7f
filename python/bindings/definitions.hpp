// The translator's view of a function: ferry._translation.source.Source, or ferry._lowering.code.Lowered.
#pragma once

#include <functional>
#include <list>

#include "bindings.hpp"
#include "transpile/transpile.hpp"

namespace ferry::python {

/// The definitions of one translation. All of it needs the GIL.
class definitions {
 public:
  const transpile::definition& of(nb::handle source);
  nb::object source_of(const transpile::definition* defined) const;

  /// Turns a translation_error into Python's.
  template <class Work>
  auto translating(const Work& work) {
    try {
      return work();
    } catch (const transpile::translation_error& refused) {
      raise(refused);
    }
  }

 private:
  struct entry {
    nb::object source;
    transpile::definition defined;
    std::vector<nb::object> nodes;
    std::map<std::vector<std::string>, transpile::outside> known;
  };

  transpile::outside to_outside(nb::handle described);
  [[noreturn]] void raise(const transpile::translation_error& refused) const;

  std::list<entry> entries_;
};

/// Whether it is an int that neither int64 nor uint64 holds.
bool is_large_integer(nb::handle value);
/// "file:line: IndexError: message" for each, which ferry.errors.kernel_error reads.
std::vector<std::string> describe(const std::vector<transpile::check>& checks);
/// (spelling, dtype's name, is pointer, is written, parts)
nb::tuple describe(const transpile::passed_type& passed);

}  // namespace ferry::python
