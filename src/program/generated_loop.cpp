#include "program/generated_loop.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include <ferry/error.hpp>
#include "program/compile.hpp"
#include "runtime/call/binding.hpp"
#include "runtime/call/footprint_solver.hpp"
#include "runtime/call/loaded_module.hpp"
#include "runtime/launch/placement.hpp"

namespace ferry::source {
namespace {

constexpr const char* probe_name = "ferry probe";
/// Room k's stretch of the probe's array starts at k + 1 times this.
constexpr std::int64_t room_stretch = std::int64_t{1} << 32;
/// In elements. A size that may be larger is most often one from data, and far smaller in fact.
constexpr std::int64_t most_room = 1 << 14;
constexpr std::int64_t guessed_room = 1 << 10;

std::span<const module::access> probe_accesses(const module::module& probe) {
  const auto found = std::ranges::find_if(
      probe.buffers, [&](const module::buffer& each) { return probe.sources[each.source].name == probe_name; });
  return found == probe.buffers.end() ? std::span<const module::access>() : found->accesses;
}

}  // namespace

generated_loop::generated_loop(std::string text, module::loop_root root, checks given)
    : text_(std::move(text)), root_(std::move(root)), checks_(std::move(given)) {
  root_.arrays.insert(root_.arrays.begin(), {probe_name});
  if (!checks_.failures.empty()) probe_ = compile(nullptr);
  deciding_scalars_ = module::scalars_in_accesses(probe_);
}

module::module generated_loop::compile(const variant* wanted) const {
  const bool probes = wanted == nullptr;
  std::string macros = fmt::format(
      "extern \"C\" [[noreturn]] void {}(int);\n"
      "#define FERRY_PROBE_SLOT struct {{ volatile char* data; long count; void* storage; }} probe; long share\n"
      "#define FERRY_PROBES {:d}\n"
      "#define FERRY_IS_CHECKED(k) {}\n"
      "#define FERRY_FAIL(k) {}\n"
      "#define FERRY_KEEP(k) (void)(FERRY_PROBES && (ferry->probe.data[2 * (k)] = 1))\n"
      "#define FERRY_NEED_ROOM(k, size, room) ({{ long ferry_size = (size); {}; }})\n"
      "#define FERRY_CHECK_STACK()\n",
      module::failed_check_function, probes, probes ? "true" : fmt::format("(\"{}\"[k] == '1')", wanted->checked),
      probes ? "(ferry->probe.data[2 * (k) + 1] = 1)" : fmt::format("{}(k)", module::failed_check_function),
      probes ? fmt::format("ferry->probe.data[((k) + 1) * {}L + "
                           "__builtin_elementwise_min(__builtin_elementwise_max(ferry_size, 0L), {}L)] = 1",
                           room_stretch, most_room + 1)
             : "if (FERRY_IS_CHECKED(k) && ferry_size > (room)) FERRY_FAIL(k)");
  for (std::size_t k = 0; k < checks_.rooms.size(); ++k)
    macros += fmt::format("#define FERRY_ROOM_{} {}\n", checks_.rooms[k], probes ? guessed_room : wanted->rooms[k]);
  module::module code = module::parse(source::compile({.task = module::compile_task::prepare,
                                                       .language = module::source_language::generated_loop,
                                                       .path = "<loop>",
                                                       .directory = "/",
                                                       .text = macros + text_,
                                                       .root = root_})
                                          .modules.front());
  for (module::failure& each : code.failures) {
    if (each.check == module::none) continue;
    each.reason = checks_.failures.at(each.check);
    each.site = static_cast<int>(code.sites.size());  // the message has its own line
  }
  code.sites.emplace_back();
  return code;
}

generated_loop::variant generated_loop::variant_for(const detail::loop_call& call,
                                                    std::span<const std::uint64_t> scalars, bool will_run) const {
  const std::int64_t count = std::ssize(checks_.failures);
  variant wanted{std::string(count, '0'), std::vector<std::int64_t>(checks_.rooms.size(), 1)};
  runtime::footprint_solver solver(runtime::to_intervals(call.box), scalars);
  std::int64_t first_sure = count;
  for (const module::access& access : probe_accesses(probe_)) {
    const auto [failing, touches_first, touches_last] = solver.footprint_of(access);
    if (touches_first && failing.begin % 2 == 1) first_sure = std::min(first_sure, failing.begin / 2);
    for (std::int64_t k = std::max<std::int64_t>(failing.begin / 2, 0); k < std::min((failing.end + 1) / 2, count); ++k)
      wanted.checked[k] = '1';
    for (std::size_t k = 0; k < checks_.rooms.size(); ++k) {
      const std::int64_t start = static_cast<std::int64_t>(checks_.rooms[k] + 1) * room_stretch;
      if (failing.begin < start + room_stretch && failing.end > start && failing.begin < failing.end)
        wanted.rooms[k] = std::max(wanted.rooms[k], failing.end - 1 - start);
    }
  }
  if (first_sure < count) throw kernel_error(checks_.failures[first_sure]);
  for (std::size_t k = 0; k < checks_.rooms.size(); ++k) {
    const bool fits = will_run && wanted.rooms[k] <= most_room;
    if (!fits && will_run && checks_.has_other_way) throw argument_error(checks_.failures[checks_.rooms[k]]);
    if (!fits) wanted.checked[checks_.rooms[k]] = '1';
    // Near sizes share a kernel.
    wanted.rooms[k] = fits ? static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(wanted.rooms[k])) : guessed_room;
  }
  return wanted;
}

detail::embedded_module* generated_loop::image_for(const detail::loop_call& call, bool will_run) {
  const runtime::binding bound(probe_, call);
  std::vector<std::uint64_t> question(std::begin(call.box.first), std::end(call.box.first));
  question.insert(question.end(), std::begin(call.box.count), std::end(call.box.count));
  for (const int scalar : deciding_scalars_) question.push_back(bound.scalars()[scalar]);
  question.push_back(will_run ? 1 : 0);
  const std::scoped_lock lock(mutex_);
  if (question == last_question_) return last_image_;

  const variant wanted = variant_for(call, bound.scalars(), will_run);
  std::shared_ptr<detail::embedded_module>& image = images_[wanted];
  if (image == nullptr) image = runtime::loaded_module::embed(compile(&wanted));
  last_question_ = std::move(question);
  return last_image_ = image.get();
}

bool generated_loop::has_shared_updates(std::span<std::uint64_t> root, const detail::index_box& box) {
  root[probe_words - 1] = (std::uint64_t{1} << 62) / box.size();
  detail::loop_call call{nullptr, root.data(), nullptr, false, nullptr, box, {}};
  call.image = image_for(call, false);
  return runtime::bound_call(call).has_shared_updates();
}

void generated_loop::run(const device* target, std::span<std::uint64_t> root, const detail::index_box& box,
                         void* result) {
  if (box.size() == 0) return;
  root[probe_words - 1] = (std::uint64_t{1} << 62) / box.size();
  detail::loop_call call{target, root.data(), nullptr, false, nullptr, box, {}};
  call.image = image_for(call, true);
  if (result == nullptr) {
    detail::run_for_each(call);
    if (!runtime::loaded_module::of(call).code().failures.empty()) runtime::choose_device(call).wait();
  } else {
    detail::reduce_on_device(call, result);
  }
}

}  // namespace ferry::source
