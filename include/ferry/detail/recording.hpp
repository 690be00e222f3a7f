#pragma once

// Writes a module at run time, so that numbers and standard functors reach a device without the plugin.

#include <ferry/detail/loop_call.hpp>
#include <ferry/detail/storage.hpp>
#include <ferry/dtype.hpp>
#include <initializer_list>
#include <string_view>

namespace ferry::detail {

/// A variable of the code that is being recorded. It is never complex.
struct term {
  int number;
  dtype type;
};

/// Memory that recorded code loads from or stores to: a vector, or else `bytes` of host memory.
struct memory_range {
  void* data;
  std::int64_t bytes;
  storage_header* storage;
};

inline memory_range memory_of(storage_header& vector) { return {vector.host_data, 0, &vector}; }

/// While it lives, the functions of `record` on this thread add to it. Equal code is built only once.
class recording {
 public:
  recording();
  recording(const recording&) = delete;
  recording& operator=(const recording&) = delete;
  ~recording();

  /// Runs the code without a kernel, where that is the quicker way. False, with nothing done, if it is to be finished.
  bool interpret(const device& target, const index_box& box, const loop_traits& traits = {});

  /// The call lasts as long as this. A null target is this thread's default.
  loop_call finish(const device* target, const index_box& box, const loop_traits& traits = {});

  /// The same, for code that `auto` may give to the host, where `Loop::on_host` then runs in its place.
  template <class Loop>
  loop_call finish_with_native(const Loop& loop, const device* target, const index_box& box,
                               const loop_traits& traits = {}) {
    loop_call call = finish(target, box, traits);
    keep_native(&loop);
    call.on_host = [](const void* root, const index_box& whole, std::uint64_t from, std::uint64_t to, void* partial) {
      Loop::on_host(native_in(root), whole, from, to, partial);
    };
    return call;
  }

  /// The loop that finish_with_native() was given, from the root of its call.
  static const void* native_in(const void* root) noexcept;

  struct state;

 private:
  void keep_native(const void* loop) noexcept;

  state* own_;
  state* outer_;
};

namespace record {

/// A loop's hooks come in the order of their table. `rank` is the number of indices, if the hook takes any.
void begin_hook(hook_kind hook, int rank = 1);
term argument(int position);
term read_argument(int position, std::size_t offset, dtype type);
void write_argument(int position, std::size_t offset, term value);

/// Passed at the call, so that another value needs no other build.
term parameter(dtype type, const void* value);
term literal(dtype type, double value);

/// `operation` is an operator of C, a function of <math.h>, `popcount`, `?`, `convert` or `reinterpret`. Integers wrap,
/// and give zero when divided by zero. The operands of an operator or function have one type.
term compute(std::string_view operation, dtype result, std::initializer_list<term> operands);

term load(const memory_range& from, dtype type, term index);
void store(const memory_range& to, term index, term value);
/// Atomically, to a uint32.
void add_one(const memory_range& to, term index);
/// Atomically, to an integer or a real of 32 or 64 bits.
void add(const memory_range& to, term index, term value);
/// Atomically, on a uint32 or a uint64. Both give what was there.
term load_atomically(const memory_range& from, dtype type, term index);
term compare_exchange(const memory_range& to, term index, term expected, term value);

/// Only to what `compute` gave.
void assign(term variable, term value);
void begin_if(term condition);
void begin_loop();
void leave_loop_unless(term condition);
void end_block();

}  // namespace record
}  // namespace ferry::detail
