// Turns Python functions into C99, OpenCL C, JavaScript, or the C++ of a loop's hooks.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <ferry/dtype.hpp>

#include "transpile/syntax.hpp"

namespace ferry::transpile {

struct definition;

/// What a name means that a function does not bind.
struct outside {
  enum class form : std::uint8_t {
    absent,
    constant,  ///< `value`
    builtin,   ///< `text`, as in "abs", "math.sqrt" or "numpy.float32"
    function,
    overloaded,  ///< `overload` gives the function for the types of the numbers that it is called with
    captured,    ///< by a loop, in `slot`; `text` may name a size or a stride of that
    tuple,       ///< of `parts`; also a list
    dict,        ///< keys and values take turns in `parts`
    verbatim,    ///< `text` is code
    unusable,    ///< `text` says what it is
  };

  form is = form::absent;
  literal value;
  std::string text;
  const definition* function = nullptr;
  std::size_t slot = 0;
  std::vector<outside> parts;
  std::function<const definition&(const std::vector<dtype>& arguments)> overload;
};

struct definition {
  std::string name;
  std::string file;
  syntax tree;               ///< a FunctionDef or a Lambda
  bool is_exported = false;  ///< else it is a helper, which is translated for each set of types that it is called with
  std::string prefix;
  std::map<std::string, std::string> types;  ///< `ocl`'s type strings, by parameter
  /// `a.b` is {"a", "b"}, and the default of parameter `p` is {"=p"}.
  std::function<outside(const std::vector<std::string>& path)> look_up;
  /// The language's own result of an operator on two constants. Nothing if it raises, or is too large to keep.
  std::function<std::optional<literal>(std::string_view op, const literal& a, const literal& b)> compute;
  /// If set, it may change the code of each expression and statement.
  std::function<std::string(const syntax& node, const std::string& code)> rewrite;
};

struct place {
  place(const definition& source, const syntax& at)
      : in(&source),
        file(at.file.empty() ? source.file : at.file),
        line(at.line),
        column(at.column),
        end_column(at.end_column) {}

  const definition* in;
  std::string file;
  int line = 0;
  int column = 0;
  int end_column = 0;
};

/// The message has the cause and the cure.
class translation_error : public std::runtime_error {
 public:
  translation_error(const definition& in, const syntax& at, const std::string& message)
      : std::runtime_error(message), where(in, at) {}

  place where;
};

/// Something that the code tests as it runs, and the exception that Python would raise.
struct check {
  place where;
  std::string exception;
  std::string message;
};

/// As C passes it.
struct passed_type {
  friend bool operator==(const passed_type&, const passed_type&) = default;

  std::string spelling;
  std::string number;  ///< the dtype's name; of the element, for a pointer; empty if it is no number
  bool is_pointer = false;
  bool is_written = false;
  std::vector<passed_type> parts;  ///< of a tuple
};

struct exported_function {
  const definition* source;
  std::string symbol;
  std::string code;
  std::vector<passed_type> parameters;
  passed_type result;
};

struct translation {
  std::string text;
  std::vector<exported_function> functions;
  std::vector<check> checks;
};

/// How a handler of Ctrl-C stops a checked C function, from that function's thread.
struct interrupt_watch {
  volatile int is_stopped = 0;
  void (*volatile jump_out)() = nullptr;  ///< set while any instruction may be the last
};

struct c_options {
  bool is_opencl = false;
  bool with_prototypes = false;
  /// For Ferry to run, not to read. Each pointer parameter is followed by its length, in bytes for a kernel. In OpenCL
  /// a last parameter points to an int for the failed check's number plus one. In C each exported `f` has
  /// `int ferry_call_f(interrupt_watch*, result*, parameters...)`, which returns that, -1 if the stack ran out, and -2
  /// if it was stopped. The watch may be null.
  bool is_checked = false;
};

translation to_c(const std::vector<const definition*>& functions, const c_options& options);
translation to_javascript(const std::vector<const definition*>& functions);

/// A loop is translated on the promise that its indices, sizes and plain integers are at most this far from zero, if
/// those of its first call are. Most index arithmetic then cannot overflow.
inline constexpr std::int64_t small_limit = std::int64_t{1} << 31;

/// A value that a loop reads at each call.
struct slot {
  std::string name;
  dtype type;
  bool is_array = false;
  bool is_plain = false;  ///< a number of Python's own, which does not widen what it meets
  bool is_small = false;  ///< a plain integer, or each size of an array; see small_limit
  int rank = 0;

  /// In the root, an array has its address, length, storage, offset, sizes and strides. A number has its bytes, and a
  /// plain real then the same as a float.
  std::size_t words() const { return is_array ? 4 + 2 * rank : 2; }
};

struct loop_functions {
  const definition* body;  ///< of the indices
  int rank = 1;
  const definition* combine = nullptr;  ///< of two values, for a reduction
  const definition* init = nullptr;     ///< of nothing; a reduction may do without
  bool has_small_indices = false;
  bool is_fast = false;     ///< floating operations may be fused and reordered
  std::size_t further = 0;  ///< so many of the last slots are passed to the body, after its indices
};

struct loop_translation {
  std::string text;  ///< as source::generated_loop takes it
  std::vector<check> checks;
  std::vector<std::size_t> rooms;  ///< the checks that guard local arrays whose sizes only the call knows
  std::vector<bool> is_written;    ///< by slot
  passed_type result;
  std::size_t result_size = 0;
  std::size_t result_alignment = 1;
};

loop_translation to_loop(const loop_functions& functions, const std::vector<slot>& slots);

/// A loop that a native function may launch. Its slots are the function's, and then `further`.
struct launch_site {
  loop_functions functions;
  std::vector<slot> further;
  passed_type total;
  std::size_t total_size = 0;
  /// It does the same on the host for a run of the first index, given as (first, count, further...). It may be null.
  const definition* part = nullptr;
};

/// What a native function asks of its caller. Each that gives an int gives zero to end the function.
struct native_calls {
  /// Frees each earlier buffer that is not among `kept`.
  int (*allocate)(native_calls*, void** made, int type, std::int64_t count, void* const* kept, int kept_count);
  /// `words` has the counts of the indices, and then two words for each further slot.
  int (*launch)(native_calls*, int site, double work, int needs, const std::int64_t* words, void* total, int* has_run);
  /// Hands over a number or the address of a buffer, for the result or for `call_library`.
  int (*give)(native_calls*, int type, int form, const void* value);
  int (*call_library)(native_calls*, int site, int* has_run);
  int (*poll)(native_calls*);
  double least_work;  ///< of a loop that is offered to `launch`
  void* total = nullptr;
  const void* operand = nullptr;
};
/// The caller puts the lowest address that the stack may reach into this word of the root.
inline constexpr std::size_t stack_end_word = 1;
enum given_form : std::uint8_t { plain_number, numpy_number, buffer_address };

struct native_translation {
  /// C that defines `int ferry_run(const root*, native_calls*)`. That returns the failed check's number plus one, -1 if
  /// the stack ran out, and -2 if a call ended it.
  std::string text;
  std::vector<check> checks;
  std::vector<bool> is_written;  ///< by slot
  std::vector<launch_site> sites;
  passed_type total;  ///< of a part
};

/// The function has no parameters and no result. Its root is laid out as a loop's.
native_translation to_native(const definition& function, const std::vector<slot>& slots, bool is_fast);
/// The same for a site's part, whose arguments are the last slots. For a reduction, `ferry_run` leaves its result in
/// `total`, and `ferry_combine`, with the same parameters, folds `operand` into that.
native_translation to_native_part(const launch_site& site, const std::vector<slot>& slots);

}  // namespace ferry::transpile
