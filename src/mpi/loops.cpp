// One call of a loop on all ranks.

#include <fmt/format.h>

#include <cstring>
#include <ferry/error.hpp>
#include <utility>

#include "algorithms/skeletons.hpp"
#include "loops/loops.hpp"
#include "mpi/agreement.hpp"
#include "mpi/loop_plan.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/launch/device_call.hpp"
#include "runtime/launch/placement.hpp"
#include "support/after_first_write.hpp"
#include "support/stats.hpp"

namespace ferry::mpi {
namespace {

constexpr std::uint64_t plan_is_new = 1;
std::uint64_t flag_for_writes_to(std::size_t vector) { return std::uint64_t{2} << std::min<std::size_t>(vector, 62); }

struct kept_plan {
  std::vector<int> deciding_scalars;
  loop_plan plan;
};

kept_plan& kept_for(detail::cluster& ranks, const runtime::bound_call& loop) {
  using plans = std::map<const detail::embedded_module*, kept_plan>;
  if (!ranks.plans) ranks.plans = std::make_shared<plans>();
  const auto [known, is_new] = static_cast<plans*>(ranks.plans.get())->try_emplace(loop.call().image);
  if (is_new) known->second.deciding_scalars = module::scalars_in_accesses(loop.code());
  return known->second;
}

class cluster_call {
 public:
  /// Does all that can fail before a write, and does not communicate.
  cluster_call(detail::cluster& ranks, const detail::loop_call& call)
      : ranks_(ranks),
        whole_(call, runtime::windows::touched, "the loop", true),
        kept_(kept_for(ranks, whole_)),
        plan_(kept_.plan) {
    find_vectors();
    device_ = vectors_.empty() ? &runtime::device_for_rank(ranks.rank_on_node) : &vectors_.front()->device();
    std::vector<std::uint64_t> key = terms_;
    for (const int scalar : kept_.deciding_scalars) key.push_back(whole_.bound().scalars()[scalar]);
    if (key != plan_.key) {
      plan_ = loop_plan(whole_, ranks, vectors_);
      plan_.key = std::move(key);
    }
    for (std::size_t k = 0; k < vectors_.size(); ++k) vectors_[k]->widen_to(plan_.uses[k].reads.hull());
    for (std::size_t k = 0; k < whole_.code().buffers.size(); ++k) {
      const distributed* vector = distributed_in(whole_, k);
      storages_.push_back(vector != nullptr ? vector->window() : whole_.location_of(k).vector);
    }
    if (plan_.is_exchanged || plan_.own.empty()) return;
    runtime::bound_call part(whole_, boxes_of(call.box, plan_.own).front(), storages_);
    if (!part.is_native_on(*device_))
      runtime::run_on_device(part, *device_, algorithms::skeleton_for(part.code()), {.may_stream = true},
                             [](runtime::device_call& /*only prepared*/) {});
  }

  proposal propose() const {
    proposal made{plan_.is_exchanged ? 0 : plan_is_new, terms_};
    for (std::size_t k = 0; k < vectors_.size(); ++k)
      made.flags |= vectors_[k]->has_unannounced_writes ? flag_for_writes_to(k) : 0;
    return made;
  }

  void run(std::uint64_t flags, const detail::native_fold* reduction) {
    if ((flags & plan_is_new) != 0) plan_.exchange(ranks_, whole_.call(), vectors_);
    for (std::size_t k = 0; k < vectors_.size(); ++k) {
      if ((flags & flag_for_writes_to(k)) != 0) forget_halos(*vectors_[k]);
    }
    start_halos();
    const iterations own = plan_.own;
    const iterations early = arriving_.empty() ? own : plan_.interior;
    std::array<loops::partials, 3> folded;
    attempt([&] { folded[1] = run_iterations(early, reduction != nullptr); });
    ranks_.wait_for_messages();
    attempt([&] {
      for (const auto& [vector, bytes] : arriving_) vector->upload(bytes);
      folded[0] = run_iterations({own.from, early.from}, reduction != nullptr);
      folded[2] = run_iterations({early.to, own.to}, reduction != nullptr);
      if (!whole_.code().failures.empty()) device_->wait();
    });
    for (std::size_t k = 0; k < vectors_.size(); ++k) {
      vectors_[k]->held.remove(plan_.uses[k].written_by_all);
      for (auto& [rank, current] : vectors_[k]->given) current.remove(plan_.uses[k].written_by_all);
    }
    if (reduction != nullptr) return finish_reduction(*reduction, folded);
    end_together([] {});
  }

 private:
  void find_vectors() {
    const detail::index_box& box = whole_.call().box;
    terms_ = {box.first[0], box.first[1], box.first[2], box.count[0], box.count[1], box.count[2]};
    for (std::size_t k = 0; k < whole_.code().buffers.size(); ++k) {
      distributed* vector = distributed_in(whole_, k);
      if (vector == nullptr) continue;
      if (&vector->ranks() != &ranks_) {
        throw argument_error(fmt::format("{}'{}' was made with another communicator; give the loop that one",
                                         runtime::prefix(whole_.label_for(k)), whole_.label_for(k).name));
      }
      if (!vectors_.empty() && &vector->device() != &vectors_.front()->device()) {
        throw argument_error(
            fmt::format("{}'{}' is on {}, and another of the loop's vectors on {}; make them under one device",
                        runtime::prefix(whole_.label_for(k)), whole_.label_for(k).name, vector->device().id(),
                        vectors_.front()->device().id()));
      }
      const std::size_t number = std::ranges::find(vectors_, vector) - vectors_.begin();
      if (number == vectors_.size()) vectors_.push_back(vector);
      terms_.insert(terms_.end(), {k, number, vector->bytes(), static_cast<std::uint64_t>(vector->layout().row_bytes)});
    }
  }

  static void forget_halos(distributed& vector) {
    vector.held = {};
    vector.given.clear();
    vector.has_unannounced_writes = false;
  }

  /// After a failure a rank goes on sending and receiving, so that no other waits for it.
  void attempt(const std::function<void()>& step) {
    if (failure_) return;
    try {
      runtime::after_first_write(step);  // other ranks have written
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  void end_together(const std::function<void()>& last_step) {
    attempt(last_step);
    try {
      detail::together(ranks_, [&] {
        if (failure_) std::rethrow_exception(failure_);
      });
    } catch (const error&) {
      for (distributed* vector : vectors_) forget_halos(*vector);
      throw;
    }
  }

  void start_halos() {
    for (std::size_t k = 0; k < vectors_.size(); ++k) {
      distributed& vector = *vectors_[k];
      for (const auto& [rank, wanted] : plan_.uses[k].wanted) {
        for (const byte_range& bytes : wanted.without(vector.held)) {
          if (arriving_.empty()) device_->drain();  // queued work may still read the halo before
          ranks_.start_receive(vector.at(bytes.begin), bytes.size(), rank);
          arriving_.emplace_back(&vector, bytes);
          runtime::totals().bytes_between_devices += bytes.size();
          if (runtime::is_tracing())
            runtime::trace_note(device_->id(), "halo", runtime::label_of(whole_.call().where),
                                fmt::format("{} bytes from rank {}", bytes.size(), rank));
        }
        vector.held.add(wanted);
      }
      range_set on_host;
      for (const auto& [rank, owed] : plan_.uses[k].owed) on_host.add(owed.without(vector.given[rank]));
      for (const byte_range& bytes : on_host) attempt([&] { vector.download(bytes); });
      for (const auto& [rank, owed] : plan_.uses[k].owed) {
        for (const byte_range& bytes : owed.without(vector.given[rank]))
          ranks_.start_send(vector.at(bytes.begin), bytes.size(), rank);
        vector.given[rank].add(owed);
      }
    }
  }

  loops::partials run_iterations(iterations run, bool reduces) {
    const auto mark = [this](bool is_in_loop) {
      for (distributed* vector : vectors_) vector->is_in_loop = is_in_loop;
    };
    mark(true);
    const std::shared_ptr<void> unmark(nullptr, [&](void* /*nothing*/) { mark(false); });
    loops::partials folded;
    for (const detail::index_box& box : boxes_of(whole_.call().box, run)) {
      runtime::bound_call part(whole_, box, storages_);
      if (reduces) {
        std::ranges::copy(loops::fold_part(part, *device_), std::back_inserter(folded));
      } else {
        loops::run_each(part, *device_);
      }
    }
    return folded;
  }

  void finish_reduction(const detail::native_fold& reduction, std::span<const loops::partials> folded) {
    const std::size_t size = whole_.code().value_size;
    const runtime::host_memory aligned(2 * size);
    auto* total = static_cast<std::byte*>(aligned.data());
    bool is_empty = true;
    const auto add = [&](const std::byte* value) {
      std::memcpy(is_empty ? total : total + size, value, size);
      if (!std::exchange(is_empty, false)) reduction.combine(whole_.call().root, total, total + size);
    };
    end_together([&] {
      for (const loops::partials& part : folded) {
        for (std::size_t at = 0; at < part.size(); at += size) add(&part[at]);
      }
    });

    // The first iteration, or -1 for none; then the value.
    std::vector<std::int64_t> own(1 + loops::divide_up(size, sizeof(std::int64_t)),
                                  is_empty ? -1 : static_cast<std::int64_t>(plan_.own.from));
    std::memcpy(&own[1], total, size);
    std::vector<std::int64_t> all(own.size() * ranks_.size);
    ranks_.all_gather(own.data(), own.size() * sizeof(std::int64_t), all.data());
    std::map<std::int64_t, const std::byte*> in_order;
    for (std::size_t at = 0; at < all.size(); at += own.size())
      in_order[all[at]] = reinterpret_cast<const std::byte*>(&all[at + 1]);
    in_order.erase(-1);
    is_empty = true;
    end_together([&] {
      for (const auto& [first, value] : in_order) add(value);
      reduction.finish(whole_.call().root, total);
    });
    std::memcpy(reduction.result, total, size);
  }

  detail::cluster& ranks_;
  const runtime::bound_call whole_;
  kept_plan& kept_;
  loop_plan& plan_;
  std::vector<distributed*> vectors_;
  std::vector<std::uint64_t> terms_;
  runtime::device_state* device_ = nullptr;
  std::vector<runtime::storage*> storages_;  ///< for each buffer
  std::vector<std::pair<distributed*, byte_range>> arriving_;
  std::exception_ptr failure_;
};

}  // namespace
}  // namespace ferry::mpi

void ferry::detail::run_on_cluster(cluster& ranks, const std::function<loop_call()>& make_call,
                                   const native_fold* reduction) {
  std::optional<mpi::cluster_call> own;
  runtime::label place;
  const auto prepare = [&] {
    const loop_call call = make_call();
    place = runtime::label_of(call.where);
    runtime::throw_if_error_was_left();
    if (call.image == nullptr) {
      throw build_error(runtime::prefix(place) +
                        "halos are worked out by Ferry's plugin, and this file was compiled without it; build it with "
                        "`ferry c++`, or with ferry_target() in CMake");
    }
    return call.box.size() == 0 ? mpi::proposal() : own.emplace(ranks, call).propose();
  };
  const std::uint64_t flags = mpi::agree(ranks, prepare, [&] {
    return runtime::prefix(place) +
           "the ranks gave the loop different ranges or vectors; give each the whole range, in global indices";
  });
  if (own) own->run(flags, reduction);
}
