#include "runtime/host_loop.hpp"

#include <exception>
#include <ferry/error.hpp>

#include "runtime/binding.hpp"
#include "runtime/loaded_loop.hpp"
#include "runtime/registry.hpp"
#include "runtime/storage.hpp"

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

void run_on_host(const detail::loop_call& call, const std::function<void(detail::host_function)>& work) {
  if (call.image == nullptr) {
    run_body(call, work, call.on_host);
    return;
  }
  const module::module& code = loaded_loop::of(call).code();
  const binding bound(code, call);
  check_hazards(code, bound, call);
  for (const module::buffer& buffer : code.buffers) {
    if (storage* vector = bound[buffer.source].vector) {
      vector->grant(buffer.use == module::role::read ? detail::may_read : detail::may_write,
                    label_of(call.where, code.sources[buffer.source].name), true);
    }
  }
  run_body(call, work, call.image->without_access_checks != nullptr ? call.image->without_access_checks : call.on_host);
  for (const module::buffer& buffer : code.buffers) {
    if (storage* vector = bound[buffer.source].vector) {
      vector->note_use(host_device(), buffer.use != module::role::read);
    }
  }
}

}  // namespace ferry::runtime
