#include "runtime/launch/host_call.hpp"

#include <exception>
#include <ferry/error.hpp>
#include <utility>

#include "backends/host/host_threads.hpp"
#include "runtime/devices/registry.hpp"
#include "runtime/memory/laziness.hpp"

namespace ferry::runtime {
namespace {

void run_body(const detail::loop_call& call, const std::function<void(detail::host_function)>& work,
              detail::host_function body) {
  const trace_event event;
  const auto message = [&] { return prefix(label_of(call.where)) + "the body threw an exception"; };
  try {
    work(body);
  } catch (const std::exception& thrown) {
    std::throw_with_nested(kernel_error(message() + ": " + thrown.what()));
  } catch (...) {
    std::throw_with_nested(kernel_error(message()));
  }
  event.finish(host_device().id(), "run", label_of(call.where), call.box.size(), "iterations");
}

}  // namespace

std::vector<block_hold> bring_to_host(const bound_call& loop) {
  std::vector<block_hold> holds;
  for (std::size_t k = 0; k < loop.code().buffers.size(); ++k) {
    const binding::location& source = loop.location_of(k);
    if (source.vector != nullptr) {
      if (block_hold held = source.vector->hold_for_loop(loop.writes(k), loop.label_for(k)))
        holds.push_back(std::move(held));
    }
    const buffer_footprint& touches = loop.footprint_of(k);
    if (!any_block_exists() || touches.is_unbounded) continue;
    // Faults would bring it too, but a little at a time.
    const runtime_scope scope;
    const std::int64_t start = address_of(source.address);
    const host_hold fetched(touches.reads.moved_by(start), touches.writes.moved_by(start), loop.label_for(k));
  }
  if (const linked_data* linked = loop.linked()) {
    const runtime_scope scope;
    for (const linked_data::piece& each : linked->pieces) {
      if (each.home == nullptr) continue;
      const host_hold fetched(each.touched, each.written, label_of(loop.call().where));
    }
  }
  return holds;
}

void run_on_host(const bound_call& loop, const std::function<void(detail::host_function)>& work) {
  const detail::loop_call& call = loop.call();
  const std::vector<block_hold> holds = bring_to_host(loop);
  // A vector that is reached through a link has not been put in place.
  const bool has_unchecked =
      call.image != nullptr && loop.code().links.empty() && call.image->without_access_checks != nullptr;
  run_body(call, work, has_unchecked ? call.image->without_access_checks : call.on_host);
  loop.note_use(host_device());
}

void share_out(const bound_call& loop, std::uint64_t count,
               const std::function<void(std::uint64_t, std::uint64_t)>& work) {
  constexpr double worth_threads = 15e-6;  // seconds
  constexpr std::uint64_t most_iterations_alone = 1 << 16;
  std::uint64_t done = 0;
  if (loop.call().image != nullptr && loop.call().box.size() <= most_iterations_alone) {
    std::atomic<bool>& is_slow = loaded_module::of(loop.call()).has_slow_iterations;
    const double start = seconds_now();
    // Its pace shows in growing batches, of which none is large enough to hold up much.
    for (std::uint64_t batch = 1; done < count && !is_slow && count >= 2 * host_device().info().compute_units;
         batch = std::min(4 * batch, count / 16 + 1)) {
      const std::uint64_t from = std::exchange(done, std::min(count, done + batch));
      work(from, done);
      const double spent = seconds_now() - start;
      if (spent > 2e-6 && spent * static_cast<double>(count - done) > worth_threads * static_cast<double>(done)) {
        is_slow = spent > 1e-3;
        break;
      }
    }
  }
  if (done < count)
    run_on_threads(count - done, [&](std::uint64_t from, std::uint64_t to) { work(done + from, done + to); });
}

}  // namespace ferry::runtime
