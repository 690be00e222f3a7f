#pragma once

// Writes a module at run time, so that numbers and standard functors reach a device without the plugin.

#include <ferry/detail/loop_call.hpp>
#include <ferry/detail/storage.hpp>
#include <ferry/dtype.hpp>
#include <initializer_list>
#include <span>

namespace ferry::detail {

/// A variable of the code that is being recorded. It is never complex.
struct term {
  int number;
  dtype type;
};

struct skeleton_setting {
  const char* name;
  std::int64_t value;
};

/// What a skeleton chooses its shape by, as in module::module.
struct hook_traits {
  std::size_t value_size = 0;
  std::size_t value_alignment = 1;
  bool commutes = false;
  const char* skeleton = "";
  std::span<const skeleton_setting> settings = {};
};

/// While it lives, the functions of `record` on this thread add to it. Equal code is built only once.
class recording {
 public:
  recording();
  recording(const recording&) = delete;
  recording& operator=(const recording&) = delete;
  ~recording();

  /// The call lasts as long as this.
  loop_call finish(const device& target, const index_box& box, const hook_traits& traits = {});

  struct state;

 private:
  state* own_;
  state* outer_;
};

namespace record {

/// `parameters` has an `i` for each 64-bit integer and a `p` for each pointer.
void begin_hook(const char* name, std::string_view parameters);
term argument(int position);
term read_argument(int position, std::size_t offset, dtype type);
void write_argument(int position, std::size_t offset, term value);

/// Passed at the call, so that another value needs no other build.
term parameter(dtype type, const void* value);
term literal(dtype type, double value);

/// `operation` is an operator of C, a function of <math.h>, `?`, `convert` or `reinterpret`. Integers wrap, and give
/// zero when divided by zero. The operands of an operator or function have one type.
term compute(std::string_view operation, dtype result, std::initializer_list<term> operands);

term load(storage_header* from, dtype type, term index);
void store(storage_header* to, term index, term value);
/// Atomically, to a uint32.
void add_one(storage_header* to, term index);

/// Only to what `compute` gave.
void assign(term variable, term value);
void begin_if(term condition);
void begin_loop();
void leave_loop_unless(term condition);
void end_block();

}  // namespace record
}  // namespace ferry::detail
