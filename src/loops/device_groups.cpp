// One loop on several devices of this process.

#include <cstring>
#include <deque>
#include <future>
#include <latch>

#include "loops/loops.hpp"
#include "runtime/devices/registry.hpp"
#include "runtime/launch/host_call.hpp"
#include "runtime/launch/placement.hpp"

namespace ferry::loops {
namespace {

using runtime::bound_call;
using runtime::byte_range;

struct member {
  member(const bound_call& whole, const detail::index_box& box, runtime::device_state& on)
      : part(whole, box), device(on) {
    part.follow_links({});
  }

  std::vector<byte_range> written() const {
    std::vector<byte_range> all;
    all.reserve(part.code().buffers.size());
    for (std::size_t k = 0; k < part.code().buffers.size(); ++k) {
      all.push_back(
          runtime::moved(part.footprint_of(k).writes.hull(), runtime::address_of(part.location_of(k).address)));
    }
    if (part.linked() != nullptr) all.insert(all.end(), part.linked()->written.begin(), part.linked()->written.end());
    std::ranges::sort(all);
    return all;
  }

  bound_call part;
  runtime::device_state& device;
  partials folded;
};

/// One call, split among the devices of a group. The members are those that have iterations, in the group's order.
/// None writes until all are ready, so a failure to build or allocate changes no data.
class split_call {
 public:
  split_call(const device_group& group, const detail::loop_call& call) : whole_(call) {
    std::vector<const runtime::device_state*> devices;
    devices.reserve(group.devices().size());
    for (const device& each : group.devices()) devices.push_back(&each.state());
    const std::vector<std::uint64_t> ends = speeds().split(devices, call.box.count[0]);
    for (std::size_t k = 0; k < ends.size(); ++k) {
      const std::uint64_t begin = k == 0 ? 0 : ends[k - 1];
      detail::index_box box = call.box;
      box.first[0] += begin;
      box.count[0] = ends[k] - begin;
      if (box.size() > 0) members_.emplace_back(whole_, box, group.devices()[k].state());
    }
  }

  /// Why the call must run on one device; null if it need not.
  const char* obstacle() const {
    if (members_.size() == 1) return "there is too little to share";
    if (whole_.must_be_undoable()) return "FERRY_CHECK could not undo it on several";
    if (runtime::may_end_process(whole_.code())) return "the body may end the process while another share runs";
    runtime::range_set earlier;
    for (const member& each : members_) {
      const std::vector<byte_range> written = each.written();
      if (std::ranges::any_of(written, [&](byte_range bytes) { return !bytes.empty() && earlier.overlaps(bytes); }))
        return "the shares may write among each other";
      for (const byte_range& bytes : written) earlier.add(bytes);
    }
    return nullptr;
  }

  void for_each() {
    run([](member& own, const ready_hook& when_ready) { run_each(own.part, own.device, when_ready); });
  }

  /// False, with nothing done, if all members are native, since only a module can finish a reduction here.
  bool reduce(void* result) {
    const auto leader =
        std::ranges::find_if(members_, [](const member& each) { return !each.part.is_native_on(each.device); });
    if (leader == members_.end()) return false;
    std::latch handed_in(std::ssize(members_) - 1);
    const auto collect = [&](partials own) {
      leader->folded = std::move(own);
      handed_in.wait();
      if (has_failed_) throw cancelled();
      partials all;
      for (const member& each : members_) all.insert(all.end(), each.folded.begin(), each.folded.end());
      return all;
    };
    run(
        [&](member& own, const ready_hook& when_ready) {
          own.folded =
              fold_part(own.part, own.device,
                        &own == &*leader ? fold_hooks{when_ready, collect, members_.size()} : fold_hooks{when_ready});
        },
        [&](const member& ended) {
          if (&ended != &*leader) handed_in.count_down();
        });
    std::memcpy(result, leader->folded.data(), leader->folded.size());
    return true;
  }

 private:
  struct cancelled {};
  using task = std::function<void(member&, const ready_hook&)>;

  runtime::speeds& speeds() const { return runtime::loaded_module::of(whole_.call()).group_speeds(); }

  /// No member writes until all are ready. The time of that wait is not its own.
  std::exception_ptr run_member(member& own, const task& work, std::latch& ready) {
    using clock = std::chrono::steady_clock;
    clock::time_point start = clock::now();
    bool has_arrived = false;
    try {
      work(own, [&] {
        const clock::duration spent = clock::now() - start;
        has_arrived = true;
        ready.arrive_and_wait();
        if (has_failed_) throw cancelled();
        start = clock::now() - spent;
      });
      speeds().record(&own.device, own.part.call().box.size(),
                      std::chrono::duration<double>(clock::now() - start).count());
      return nullptr;
    } catch (const cancelled&) {
      return nullptr;
    } catch (...) {
      has_failed_ = true;
      if (!has_arrived) ready.count_down();
      return std::current_exception();
    }
  }

  void run(const task& work, const std::function<void(const member&)>& when_ended = {}) {
    // The shares of a vector meet on the host.
    const std::vector<runtime::block_hold> holds = runtime::bring_to_host(whole_);
    std::latch ready(std::ssize(members_));
    std::vector<std::future<std::exception_ptr>> running;
    running.reserve(members_.size());
    for (member& each : members_) {
      running.push_back(std::async(std::launch::async, [&] {
        std::exception_ptr failure = run_member(each, work, ready);
        if (when_ended) when_ended(each);
        return failure;
      }));
    }
    for (const auto& each : running) each.wait();
    whole_.note_use(runtime::host_device());
    for (auto& each : running) {
      if (const std::exception_ptr failure = each.get()) std::rethrow_exception(failure);
    }
  }

  const bound_call whole_;
  std::deque<member> members_;
  std::atomic<bool> has_failed_ = false;
};

/// Returns null if the call is for the group's first device alone. Throws if a member cannot run it.
std::unique_ptr<split_call> split_among(const device_group& group, detail::loop_call call) {
  for (const device& each : group.devices()) {
    const device named(each.state());
    call.target = &named;
    runtime::choose_device(call);
  }
  call.target = nullptr;
  if (call.image == nullptr || call.box.size() == 0) return nullptr;
  auto split = std::make_unique<split_call>(group, call);
  const char* obstacle = split->obstacle();
  if (obstacle == nullptr) return split;
  if (runtime::is_tracing())
    runtime::trace_note(group.devices().front().id(), "alone", runtime::label_of(call.where), obstacle);
  return nullptr;
}

detail::loop_call on_first(const device_group& group, detail::loop_call call) {
  call.target = group.devices().data();
  return call;
}

}  // namespace
}  // namespace ferry::loops

void ferry::detail::run_for_each(const device_group& group, const loop_call& call) {
  if (const auto split = loops::split_among(group, call)) return split->for_each();
  run_for_each(loops::on_first(group, call));
}

bool ferry::detail::reduce_on_device(const device_group& group, const loop_call& call, void* result) {
  if (const auto split = loops::split_among(group, call)) return split->reduce(result);
  return reduce_on_device(loops::on_first(group, call), result);
}
