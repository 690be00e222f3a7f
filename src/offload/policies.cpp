// The runtime's side of the standard's parallel algorithms.

#include <bit>
#include <ferry/detail/offer.hpp>
#include <ferry/error.hpp>
#include <map>
#include <mutex>

#include "module/openmp_interface.hpp"
#include "offload/offer.hpp"
#include "runtime/devices/registry.hpp"

namespace ferry::detail {
namespace {

using offload::offer_history;

/// Calls from several lines may share one instance of a template, so their histories are found by line.
offer_history& history_at(call_place where) {
  struct line {
    std::string file;  ///< a copy, since its library may be unloaded
    openmp::source_place place;
    void* history;
  };
  static auto& mutex = *new std::mutex;
  static auto& lines = *new std::map<std::pair<const char*, unsigned>, line>;
  const std::scoped_lock lock(mutex);
  const auto [known, is_new] = lines.try_emplace({where.file, where.line});
  line& own = known->second;
  if (is_new) {
    own.file = where.file;
    own.place = {own.file.c_str(), "", where.line, 0};
  }
  return offer_history::at(own.history, own.place);
}

/// The standard ends the program if an element's function throws, and so does `noexcept` here.
bool is_taken(const std::function<bool()>& offer) noexcept {
  try {
    return offer();
  } catch (const kernel_error&) {
    std::terminate();
  } catch (const error& cause) {
    offload::end_program(cause);
  }
}

bool run_either(offer_history& history, callback as_written, const std::function<bool()>& offer) {
  const bool has_run = is_taken([&] {
    if (offer()) return true;
    history.begin_host_run();
    return false;
  });
  if (has_run) return true;
  as_written();
  history.end_host_run();
  return false;
}

}  // namespace

bool offer_loop(call_place where, embedded_module* image, const void* root, std::uint64_t count, void* result,
                callback as_written) {
  offer_history& history = history_at(where);
  const loop_call call{.root = root, .image = image, .box = {.count = {count, 1, 1}}, .where = history.where()};
  return run_either(history, as_written, [&] {
    return history.is_wanted(refusal_in(*image)) && history.is_worth_estimating(*image, count) &&
           history.run_on_a_device(call, runtime::promise::independent, result);
  });
}

void offer_algorithm(call_place where, std::uint64_t count, callback with_ferry, callback as_written) {
  constexpr double seconds_an_element = 5e-9;
  offer_history& history = history_at(where);
  const auto estimate = [&] {
    return seconds_an_element * static_cast<double>(count) / runtime::host_device().info().compute_units;
  };
  run_either(history, as_written, [&] {
    return count > 0 && history.is_wanted(nullptr) && history.may_use_device(estimate) &&
           history.attempt(runtime::promise::no_races, with_ferry);
  });
}

}  // namespace ferry::detail
