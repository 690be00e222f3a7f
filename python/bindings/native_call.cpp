// Runs a compiled function, and answers what its code asks for.
#include <pthread.h>

#include <chrono>
#include <thread>

#include "backends/host/host_threads.hpp"
#include "native_function.hpp"
#include "native_memory.hpp"
#include "runtime/call/promise.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/devices/registry.hpp"
#include "support/trace.hpp"

namespace ferry::python {
namespace {

using transpile::native_calls;

// Work is counted in operations on elements.
constexpr double least_work_to_launch = 1 << 17;
constexpr double least_work_of_a_part = 1 << 15;
/// A loop stays in the function's own code until it has done so much there, which takes about as long as compiling it.
constexpr double work_that_earns_threads = 5e7;
constexpr double work_that_earns_a_proof = 2e8;
constexpr std::uint64_t most_parts = 256;

/// The lowest address that a recursion may reach on this thread. It leaves room for what the code calls.
std::uintptr_t stack_end() {
  thread_local const std::uintptr_t end = [] {
    pthread_attr_t attributes;
    void* lowest = nullptr;
    std::size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return std::uintptr_t{0};
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    constexpr std::size_t most = std::size_t{64} << 20;  // a stack may have no limit
    return std::bit_cast<std::uintptr_t>(lowest) + size - std::min(size - size / 4, most);
  }();
  return end;
}

/// One run of native code: of the function, or of a part of one of its loops. That code is C, so an exception is kept
/// until it has returned.
class native_run : public native_calls {
 public:
  native_run(native_function& function, native_memory& memory)
      : native_calls{guarded<&native_run::allocate_buffer>,
                     guarded<&native_run::launch_loop>,
                     guarded<&native_run::take>,
                     guarded<&native_run::ask_library>,
                     guarded<&native_run::look_for_ctrl_c>,
                     least_work_to_launch},
        function_(function),
        memory_(memory) {}

  /// It needs no GIL.
  void run(const native_code& code, native_code::entry entry, std::vector<std::uint64_t> root) {
    root_ = std::move(root);
    root_[transpile::stack_end_word] = stack_end();
    const int failed = entry(root_.data(), this);
    if (thrown_) std::rethrow_exception(thrown_);
    if (failed < 0) throw kernel_error("<ferry.jit>:1: RecursionError: the recursion is too deep; write a loop");
    if (failed > 0) throw kernel_error(code.failures[failed - 1]);
  }

  /// A plain number is itself, one of NumPy's is (dtype, number), and a buffer is (dtype, address, owner).
  nb::list take_given(const std::function<nb::tuple(dtype, void*)>& hand_over) {
    nb::list all;
    for (const auto& [form, number, address] : std::exchange(taken_, {})) {
      const int type = static_cast<int>(number.type());
      if (form == transpile::plain_number) all.append(to_python(number));
      if (form == transpile::numpy_number) all.append(nb::make_tuple(type, to_python(number)));
      if (form == transpile::buffer_address) all.append(nb::make_tuple(type) + hand_over(number.type(), address));
    }
    return all;
  }

 private:
  /// A loop that the code has offered.
  struct offer {
    launch_site& site;
    double work;
    python::needs needs;
    detail::index_box box;
    std::vector<std::uint64_t> root;
    void* total;
  };

  /// What the parts of one loop share.
  struct team {
    std::optional<std::uint32_t> interrupts_at_start;
    std::thread::id caller = std::this_thread::get_id();
    std::atomic<bool> has_failed = false;
    std::exception_ptr failure;
  };

  template <auto Method, class... Argument>
  static int guarded(native_calls* calls, Argument... arguments) {
    auto& own = *static_cast<native_run*>(calls);
    try {
      (own.*Method)(arguments...);
      return 1;
    } catch (...) {
      own.thrown_ = std::current_exception();
      return 0;
    }
  }

  void allocate_buffer(void** made, int type, std::int64_t count, void* const* kept, int kept_count) {
    *made = memory_.allocate(static_cast<dtype>(type), count, {kept, static_cast<std::size_t>(kept_count)});
  }

  /// Only a loop that was written as a serial one may stay off a device that was asked for.
  bool is_required(needs wanted) const { return memory_.is_device_named() && wanted != needs::proof; }

  bool is_worth_launching(launch_site& site, double work, needs wanted) const {
    if (is_required(wanted)) return true;
    if (site.pause > 0) {
      --site.pause;
      return false;
    }
    // A reduction must not change its bits from one call to the next, so it never waits.
    if (memory_.is_device_named() || wanted == needs::threads || wanted == needs::test) return true;
    return (site.work_so_far += work) >= (wanted == needs::proof ? work_that_earns_a_proof : work_that_earns_threads);
  }

  /// A long streak of short reductions with no other launch between is a serial algorithm, such as a substitution. Each
  /// waits for the device. Once that has cost as much as fetching their arrays, the function's own code takes over.
  bool is_part_of_serial_work(const offer& loop) {
    constexpr std::uint64_t shortest_streak = 64;
    constexpr std::uint64_t bytes_of_a_wait = 128 << 10;
    if (!memory_.is_device_named() || loop.needs != needs::threads || loop.total == nullptr ||
        loop.work > least_work_of_a_part) {
      short_reductions_ = 0;
      return false;
    }
    const std::uint64_t least = has_taken_over_ ? 0 : shortest_streak;
    if (++short_reductions_ <= least + memory_.bytes_of_arrays() / bytes_of_a_wait) return false;
    if (!std::exchange(has_taken_over_, true) && runtime::is_tracing())
      runtime::trace_note("host", "in order", {"ferry.jit"}, "serial code waits for each of many short reductions");
    return true;
  }

  void launch_loop(int number, double work, int wanted, const std::int64_t* words, void* result, int* has_run) {
    launch_site& site = function_.sites[number];
    const auto rank = static_cast<std::size_t>(site.described.functions.rank);
    offer loop{site, work, static_cast<needs>(wanted), {rank, {0, 0, 0}}, {}, result};
    std::copy_n(words, rank, loop.box.count);
    *has_run = 0;
    if (loop.box.size() == 0 || !is_worth_launching(site, work, loop.needs)) return;
    look_for_ctrl_c();
    loop.root = root_;
    for (words += rank; const transpile::slot& each : site.described.further) {
      each.is_array ? memory_.add_array(loop.root, each.type, std::bit_cast<const void*>(*words))
                    : translated::add_number(loop.root, each, words);
      words += 2;
    }
    if (is_part_of_serial_work(loop)) return;
    const native_code* part = nullptr;
    const auto decline = [&](const std::exception& cause) {
      if (is_required(loop.needs)) throw;
      site.pause = (std::int64_t{1} << std::min(2 * ++site.refusals, 40)) - 1;
      if (runtime::is_tracing()) runtime::trace_note("host", "in order", {"ferry.jit"}, cause.what());
    };
    // None of these errors has changed any data, so the function's own loop can still do the work.
    try {
      part = run_as_kernel_or_find_part(loop);
      *has_run = 1;
    } catch (const argument_error& cause) {
      decline(cause);
    } catch (const build_error& cause) {
      decline(cause);
    } catch (const nb::python_error& cause) {
      decline(cause);
    }
    if (part != nullptr) run_in_parts(loop, *part);
  }

  /// In order, each of a serial loop's array statements is a launch of its own, and can fill the GPU.
  bool is_better_in_order(const offer& loop) {
    constexpr double work_of_a_launch = 250;  // what one thread does in that time
    const auto count = static_cast<double>(loop.box.size());
    return loop.needs == needs::proof && memory_.accelerator()->is_gpu() &&
           loop.work / count > std::max(work_of_a_launch * count, least_work_to_launch) &&
           function_.kernel_of(loop.site).has_local_arrays();
  }

  /// Runs the loop as a kernel and returns null, or else returns its part. The host prefers a part, which may call BLAS
  /// and has no limit on its arrays.
  const native_code* run_as_kernel_or_find_part(offer& loop) {
    std::optional<runtime::promise_scope> promised;
    if (loop.needs == needs::proof) promised.emplace(runtime::promise::in_order, std::source_location());
    if (loop.needs < needs::test) promised.emplace(runtime::promise::proved, std::source_location());
    if (memory_.accelerator() != nullptr) {
      if (is_better_in_order(loop)) throw argument_error("its few iterations are too long for one GPU thread each");
      memory_.keep_arguments_there();
    } else if (loop.site.described.part != nullptr &&
               (loop.needs < needs::test || !function_.kernel_of(loop.site).has_shared_updates(loop.root, loop.box))) {
      return &function_.part_of(loop.site);
    }
    function_.kernel_of(loop.site).run(memory_.target(), loop.root, loop.box, loop.total);
    return nullptr;
  }

  /// A reduction's parts depend on its size alone, so its result does not depend on the threads.
  void run_in_parts(const offer& loop, const native_code& code) {
    const std::uint64_t count = loop.box.count[0];
    const std::uint64_t most =
        loop.needs == needs::wide_parts ? runtime::host_device().info().compute_units : most_parts;
    const std::uint64_t parts = std::clamp<std::uint64_t>(
        static_cast<std::uint64_t>(std::min(loop.work / least_work_of_a_part, 1e9)), 1, std::min(count, most));
    const std::size_t words = loop.total == nullptr ? 0 : loop.site.described.total_size / sizeof(std::uint64_t) + 1;
    std::vector<std::uint64_t> partials(parts * words);
    const auto start_of = [&](std::uint64_t part) { return part * (count / parts) + std::min(part, count % parts); };
    const auto root_for = [&](std::uint64_t from, std::uint64_t to) {
      std::vector<std::uint64_t> root = loop.root;
      root.insert(root.begin() + std::ssize(root_), {start_of(from), 0, start_of(to) - start_of(from), 0});
      return root;
    };
    runtime::listen_for_interrupts();
    team shared{runtime::interruptible_call::count_at_start()};
    const runtime::trace_event event;
    runtime::run_on_threads(parts, [&](std::uint64_t from, std::uint64_t to) {
      native_memory own;
      native_run part(function_, own);
      part.team_ = &shared;
      try {
        for (std::uint64_t k = from; k < to && !shared.has_failed; k = words == 0 ? to : k + 1) {
          part.total = partials.data() + k * words;
          part.run(code, code.run, root_for(k, words == 0 ? to : k + 1));
        }
      } catch (...) {
        if (!shared.has_failed.exchange(true)) shared.failure = std::current_exception();
      }
    });
    if (shared.failure) std::rethrow_exception(shared.failure);
    event.finish("host", "run", {"ferry.jit"}, loop.box.size(), "iteration");
    if (words == 0) return;
    native_run fold(function_, memory_);
    fold.total = partials.data();
    for (std::uint64_t k = 1; k < parts; ++k) {
      fold.operand = &partials[k * words];
      fold.run(code, code.combine, root_for(0, 1));
    }
    std::memcpy(loop.total, partials.data(), loop.site.described.total_size);
  }

  void take(int type, int form, const void* value) {
    constexpr std::array<std::uint64_t, 2> zero{};
    const bool is_buffer = form == transpile::buffer_address;
    taken_.push_back({form, nd::scalar(static_cast<dtype>(type), is_buffer ? zero.data() : value),
                      is_buffer ? *static_cast<void* const*>(value) : nullptr});
  }

  /// With an accelerator, the library gets the memory as each buffer's owner, and borrows what it needs from that.
  void ask_library(int number, int* has_run) {
    const bool has_accelerator = memory_.accelerator() != nullptr;
    const nb::gil_scoped_acquire locked;
    const nb::object owner = has_accelerator ? nb::cast(&memory_, nb::rv_policy::reference) : nb::none();
    const auto lend = [&](dtype, void* address) {
      return nb::make_tuple(std::bit_cast<std::uintptr_t>(address), owner);
    };
    *has_run = nb::cast<bool>(function_.library(number, take_given(lend))) ? 1 : 0;
  }

  void look_for_ctrl_c() {
    if (team_ != nullptr) {
      // The caller may be waiting for the others by now, and only its thread can ask the interpreter.
      if (team_->has_failed || runtime::interrupt_count() > team_->interrupts_at_start.value_or(~0U))
        throw kernel_error("the loop was stopped by Ctrl-C");
      if (std::this_thread::get_id() != team_->caller) return;
    }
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
  native_memory& memory_;
  std::vector<std::uint64_t> root_;
  std::vector<given_value> taken_;
  std::exception_ptr thrown_;
  std::uint64_t short_reductions_ = 0;  ///< in a row
  bool has_taken_over_ = false;
  const team* team_ = nullptr;  ///< of a part
  std::chrono::steady_clock::time_point next_look_;
};

/// None if the values do not fit the signature; else what the function gave.
nb::object call(native_function& function, const nb::list& values, std::optional<device> target,
                bool gives_ferry_arrays) {
  captures given;
  if (!function.signature.capture_all(values, given)) return nb::none();
  native_memory memory;
  native_run running(function, memory);
  const bool fits = released([&] {
    if (!function.signature.place(given, target)) return false;
    memory.adopt(function.signature, given, target ? &*target : nullptr);
    if (memory.is_device_named()) running.least_work = 0;
    running.run(*function.code, function.code->run, function.signature.root_of(given));
    memory.release_arguments();
    return true;
  });
  if (!fits) return nb::none();
  return running.take_given(
      [&](dtype type, void* address) { return memory.hand_over(type, address, gives_ferry_arrays); });
}

}  // namespace

void bind_native(nb::module_& core) {
  nb::class_<native_memory>(core, "NativeMemory")
      .def(
          "borrow",
          [](native_memory& own, int type, std::uintptr_t address) {
            return own.borrow(static_cast<dtype>(type), std::bit_cast<const void*>(address));
          },
          without_gil())
      .def(
          "store",
          [](native_memory& own, std::uintptr_t address, const nd::array& elements) {
            own.store(std::bit_cast<void*>(address), elements);
          },
          without_gil());
  nb::class_<native_function>(core, "Native")
      .def(nb::init<nb::handle, const nb::list&, nb::handle, nb::handle, bool>())
      .def("run", call, nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace ferry::python
