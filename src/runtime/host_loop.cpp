#include "runtime/host_loop.hpp"

#include <exception>
#include <ferry/error.hpp>

#include "runtime/registry.hpp"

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

void run_on_host(const bound_loop& loop, const std::function<void(detail::host_function)>& work) {
  const detail::loop_call& call = loop.call();
  for (std::size_t k = 0; k < loop.code().buffers.size(); ++k) {
    if (storage* vector = loop.place_of(k).vector)
      vector->grant(loop.writes(k) ? detail::may_write : detail::may_read, loop.label_for(k), true);
  }
  const bool has_unchecked = call.image != nullptr && call.image->without_access_checks != nullptr;
  run_body(call, work, has_unchecked ? call.image->without_access_checks : call.on_host);
  loop.note_use(host_device());
}

}  // namespace ferry::runtime
