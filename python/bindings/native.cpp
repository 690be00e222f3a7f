// A function that ferry.jit compiled: native code that runs on the calling thread, and offers its loops to the runtime.
#include <dlfcn.h>

#include <chrono>
#include <cstring>
#include <mutex>

#include "backends/host/c_compiler.hpp"
#include "loops.hpp"
#include "native_memory.hpp"
#include "runtime/call/promise.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/devices/registry.hpp"
#include "runtime/kernels/build.hpp"
#include "support/trace.hpp"

namespace ferry::python {
namespace {

using transpile::native_calls;

/// As ferry._lowering.code.Needs: what the host's threads are worth to a loop.
enum class needs : std::uint8_t { threads_in_time, threads, accelerator, proof };

/// Work is counted in operations on elements. Starting a loop costs about this much, and compiling one the second.
constexpr double least_work_to_launch = 1 << 17;
constexpr double work_of_compiling = 5e8;

struct site {
  explicit site(transpile::launch_site given) : described(std::move(given)) {}

  transpile::launch_site described;
  std::mutex compiling;
  std::unique_ptr<source::generated_loop> code;
  std::atomic<double> work_so_far = 0;
  std::atomic<int> refusals = 0;
  std::atomic<std::int64_t> pause = 0;  ///< so many more calls go without trying
};

class native_function {
 public:
  /// `library(site, given)` does the work of a call_library, or returns False.
  native_function(nb::handle assumed, const nb::list& values, nb::handle source, nb::handle library, bool is_fast)
      : signature_(assumed, values), library_(nb::borrow(library)) {
    transpile::native_translation made =
        all_.translating([&] { return transpile::to_native(all_.of(source), signature_.slots, is_fast); });
    signature_.is_written = made.is_written;
    failures_ = describe(made.checks);
    for (transpile::launch_site& each : made.sites) sites_.emplace_back(std::move(each));
    released([&] {
      handle_ =
          runtime::load_library(runtime::load_or_build(runtime::host_device(), made.text, {}, {"ferry.jit"})->binary());
      if (handle_ == nullptr) throw build_error("what the C compiler made cannot be loaded", dlerror());
    });
    entry_ = std::bit_cast<decltype(entry_)>(dlsym(handle_.get(), "ferry_run"));
  }

  native_function(const native_function&) = delete;
  native_function& operator=(const native_function&) = delete;

  /// None if the values do not fit the signature; else what the function gave.
  nb::object run(const nb::list& values, std::optional<device> target, bool gives_ferry_arrays);

 private:
  friend class native_call;

  source::generated_loop& loop_of(site& wanted) {
    const std::scoped_lock lock(wanted.compiling);
    if (wanted.code != nullptr) return *wanted.code;
    std::vector<transpile::slot> slots = signature_.slots;
    slots.insert(slots.end(), wanted.described.further.begin(), wanted.described.further.end());
    transpile::loop_translation made = [&] {
      const nb::gil_scoped_acquire locked;
      return all_.translating([&] { return transpile::to_loop(wanted.described.functions, slots); });
    }();
    if (wanted.described.functions.combine != nullptr && made.result != wanted.described.total)
      throw build_error(
          "the type of a reduction changes as its parts are folded; start it from a number of its final type");
    wanted.code = compile_loop(std::move(made), slots, true);
    return *wanted.code;
  }

  signature signature_;
  nb::object library_;
  definitions all_;
  std::vector<std::string> failures_;
  std::deque<site> sites_;
  std::shared_ptr<void> handle_;
  int (*entry_)(std::uint64_t* root, native_calls* calls) = nullptr;
};

/// Answers one call's code. That is C, so an exception is kept until it has returned.
class native_call : native_calls {
 public:
  native_call(native_function& function, captures& given, std::optional<device>& target)
      : native_calls{guarded<&native_call::allocate_buffer>,
                     guarded<&native_call::launch_loop>,
                     guarded<&native_call::take>,
                     guarded<&native_call::ask_library>,
                     guarded<&native_call::look_for_ctrl_c>,
                     least_work_to_launch},
        function_(function),
        given_(given),
        target_(target) {}

  /// It needs no GIL. False if the values do not fit after all.
  bool run() {
    if (!function_.signature_.place(given_, target_)) return false;
    const runtime::device_state* named = runtime::named_device(target_ ? &*target_ : nullptr);
    is_device_named_ = named != nullptr && !named->is_host();
    if (is_device_named_) least_work = 0;
    native_memory& memory = memory_.emplace(function_.signature_, given_, target_);
    root_ = function_.signature_.root_of(given_);
    const int failed = function_.entry_(root_.data(), this);
    memory.release_arguments();
    if (thrown_) std::rethrow_exception(thrown_);
    if (failed < 0) throw kernel_error("<ferry.jit>:1: RecursionError: the recursion is too deep; write a loop");
    if (failed > 0) throw kernel_error(function_.failures_[failed - 1]);
    return true;
  }

  /// A plain number is itself, one of NumPy's is (dtype, number), and a buffer is (dtype, address, owner).
  nb::list take_given(const std::function<nb::tuple(native_memory&, dtype, void*)>& hand_over) {
    nb::list all;
    for (const auto& [form, number, address] : std::exchange(taken_, {})) {
      const int type = static_cast<int>(number.type());
      if (form == transpile::plain_number) all.append(to_python(number));
      if (form == transpile::numpy_number) all.append(nb::make_tuple(type, to_python(number)));
      if (form == transpile::buffer_address && memory_)
        all.append(nb::make_tuple(type) + hand_over(*memory_, number.type(), address));
    }
    return all;
  }

 private:
  template <auto Method, class... Argument>
  static int guarded(native_calls* calls, Argument... arguments) {
    auto& own = *static_cast<native_call*>(calls);
    try {
      (own.*Method)(arguments...);
      return 1;
    } catch (...) {
      own.thrown_ = std::current_exception();
      return 0;
    }
  }

  native_memory& memory() { return *memory_; }  // NOLINT(bugprone-unchecked-optional-access): `run` makes it

  void allocate_buffer(void** made, int type, std::int64_t count, void* const* kept, int kept_count) {
    *made = memory().allocate(static_cast<dtype>(type), count, {kept, static_cast<std::size_t>(kept_count)});
  }

  /// Only a loop that was written as a serial one may stay off a device that was asked for.
  bool is_required(needs wanted) const { return is_device_named_ && wanted != needs::proof; }

  bool is_worth_launching(site& loop, double work, needs wanted) {
    if (is_required(wanted)) return true;
    if (loop.pause > 0 && loop.pause-- > 0) return false;
    if (is_device_named_) return true;
    const bool has_paid = (loop.work_so_far += work) >= work_of_compiling;
    if (wanted == needs::threads) return true;
    // The function's own loop gives the same result, so it serves until compiling another has been earned.
    if (loop.work_so_far < work_of_compiling / 16 && !target_) return false;
    return memory().accelerator() != nullptr ||
           (wanted != needs::accelerator && has_paid && runtime::host_device().info().compute_units > 1);
  }

  void launch_loop(int number, double work, int wanted, const std::int64_t* words, void* total, int* has_run) {
    site& loop = function_.sites_[number];
    const auto rank = static_cast<std::size_t>(loop.described.functions.rank);
    detail::index_box box{rank, {0, 0, 0}};
    std::copy_n(words, rank, box.count);
    *has_run = 0;
    if (box.size() == 0 || !is_worth_launching(loop, work, static_cast<needs>(wanted))) return;
    look_for_ctrl_c();
    std::vector<std::uint64_t> root = root_;
    for (words += rank; const transpile::slot& each : loop.described.further) {
      each.is_array ? memory().add_array(root, each.type, std::bit_cast<const void*>(*words))
                    : add_number(root, each, words);
      words += 2;
    }
    if (memory().accelerator() != nullptr) memory().keep_arguments_there();
    *has_run = try_to_run(loop, static_cast<needs>(wanted), [&] {
      std::optional<runtime::promise_scope> promised;
      if (static_cast<needs>(wanted) == needs::proof)
        promised.emplace(runtime::promise::in_order, std::source_location());
      function_.loop_of(loop).run(target_ ? &*target_ : nullptr, root, box, total);
    });
  }

  /// None of these errors has changed any data, so the function's own loop can still do the work.
  bool try_to_run(site& loop, needs wanted, const std::function<void()>& work) const {
    const auto decline = [&](const std::exception& cause) {
      if (is_required(wanted)) throw;
      loop.pause = (std::int64_t{1} << std::min(2 * ++loop.refusals, 40)) - 1;
      if (runtime::is_tracing()) runtime::trace_note("host", "in order", {"ferry.jit"}, cause.what());
      return false;
    };
    try {
      work();
      return true;
    } catch (const argument_error& cause) {
      return decline(cause);
    } catch (const build_error& cause) {
      return decline(cause);
    } catch (const nb::python_error& cause) {
      return decline(cause);
    }
  }

  void take(int type, int form, const void* value) {
    constexpr std::array<std::uint64_t, 2> zero{};
    const bool is_buffer = form == transpile::buffer_address;
    taken_.push_back({form, nd::scalar(static_cast<dtype>(type), is_buffer ? zero.data() : value),
                      is_buffer ? *static_cast<void* const*>(value) : nullptr});
  }

  /// The library runs on the host, so an accelerator gets the function's own loops instead.
  void ask_library(int number, int* has_run) {
    *has_run = 0;
    if (memory().accelerator() != nullptr) return taken_.clear();
    const nb::gil_scoped_acquire locked;
    const auto lend = [](native_memory&, dtype, void* address) {
      return nb::make_tuple(std::bit_cast<std::uintptr_t>(address), nb::none());
    };
    *has_run = nb::cast<bool>(function_.library_(number, take_given(lend)));
  }

  void look_for_ctrl_c() {
    const auto now = std::chrono::steady_clock::now();
    if (next_look_ == decltype(now)()) next_look_ = now + std::chrono::milliseconds(50);
    if (now < next_look_) return;
    next_look_ = {};
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

  struct given_value {
    int form;
    nd::scalar number;  ///< or the type of a buffer's elements
    void* address;
  };

  native_function& function_;
  captures& given_;
  std::optional<device>& target_;
  bool is_device_named_ = false;
  std::optional<native_memory> memory_;
  std::vector<std::uint64_t> root_;
  std::vector<given_value> taken_;
  std::exception_ptr thrown_;
  std::chrono::steady_clock::time_point next_look_;
};

nb::object native_function::run(const nb::list& values, std::optional<device> target, bool gives_ferry_arrays) {
  captures given;
  if (!signature_.capture_all(values, given)) return nb::none();
  native_call call(*this, given, target);
  if (!released([&] { return call.run(); })) return nb::none();
  return call.take_given([&](native_memory& memory, dtype type, void* address) {
    return memory.hand_over(type, address, gives_ferry_arrays);
  });
}

}  // namespace

void bind_native(nb::module_& core) {
  nb::class_<native_function>(core, "Native")
      .def(nb::init<nb::handle, const nb::list&, nb::handle, nb::handle, bool>())
      .def("run", &native_function::run, nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace ferry::python
