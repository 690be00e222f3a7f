// Random programs that mix loops with all that a host does to memory, against a serial model that Ferry never sees.
//
// STAYING_RUN=FIRST,COUNT,STEPS runs COUNT programs of STEPS steps each, from the seed FIRST.

#include <sys/wait.h>

#include <cstring>
#include <deque>
#include <future>
#include <numeric>
#include <optional>

#include "memory/staying_channels.hpp"
#include "memory/staying_runs.hpp"

namespace staying {
namespace {

enum class owner { c_heap, std_vector, ferry_vector };

/// Memory under test, and the values that it must have.
class array {
 public:
  array(owner kind, std::size_t count, unsigned variant) : kind_(kind), model_(count) {
    const std::size_t bytes = count * sizeof(word);
    if (kind == owner::std_vector) {
      data_ = standard_.emplace(count).data();
    } else if (kind == owner::ferry_vector) {
      data_ = vector_.emplace(count, word{0}).data();
    } else if (variant % 3 == 0) {
      data_ = static_cast<word*>(std::calloc(count, sizeof(word)));
    } else {
      data_ =
          static_cast<word*>(variant % 3 == 1 ? std::malloc(bytes) : std::aligned_alloc(64, (bytes + 63) / 64 * 64));
      // A loop is the first to touch it, as with a time step's temporary.
      parallel::write_tile(data_, 1, count, count, variant);
      serial::write_tile(model_.data(), 1, count, count, variant);
    }
  }
  array(const array&) = delete;
  array& operator=(const array&) = delete;
  ~array() {
    if (kind_ == owner::c_heap) std::free(data_);
  }

  void resize(std::size_t count) {
    if (kind_ == owner::c_heap) {
      data_ = static_cast<word*>(std::realloc(data_, count * sizeof(word)));  // NOLINT(*-realloc-usage)
      if (count > model_.size()) std::fill(data_ + model_.size(), data_ + count, 0);
    } else if (standard_) {
      standard_->resize(count);
      data_ = standard_->data();
    } else if (vector_) {
      vector_->resize(count);
      data_ = vector_->data();
    }
    model_.resize(count);
  }

  words real() const { return {data_, model_.size()}; }
  words model() { return model_; }
  ferry::vector<word>* vector() { return vector_ ? &*vector_ : nullptr; }

 private:
  owner kind_;
  word* data_ = nullptr;  // kept across calls, also for a ferry::vector
  std::optional<std::vector<word>> standard_;
  std::optional<ferry::vector<word>> vector_;
  std::vector<word> model_;
};

/// The same words of an array and of its model.
struct part {
  words real;
  words model;

  int size() const { return real.size(); }
  part slice(int first, int count) const { return {real.subspan(first, count), model.subspan(first, count)}; }
  void expect_right() const { EXPECT_EQ(first_difference(real, model), -1) << "of " << size() << " words"; }
};

class program {
 public:
  explicit program(unsigned seed) : engine_(seed) {
    for (std::size_t slot = 0; slot < arrays_.size(); ++slot) allocate(slot);
  }

  void run(int steps) {
    for (int k = 0; k < steps && !testing::Test::HasFailure(); ++k) step();
    for (std::size_t slot = 0; slot < arrays_.size(); ++slot) whole(slot).expect_right();
    if (!testing::Test::HasFailure()) return;
    std::string last;
    for (const std::string& each : history_) last += "\n  " + each;
    ADD_FAILURE() << "The last steps, of " << steps_taken_ << ", with the parts as slot[first, +count):" << last;
  }

 private:
  static constexpr int page = 4096 / sizeof(word);
  static constexpr int slots = 16;
  static constexpr int vector_slot = 0;

  void step() {
    struct action {
      const char* name;
      int weight;
      void (program::*run)();
    };
    static constexpr std::array actions{
        action{"derive", 10, &program::derive},        action{"update", 10, &program::update},
        action{"write some", 5, &program::write_some}, action{"write a tile", 5, &program::write_tile},
        action{"index by data", 6, &program::by_data}, action{"checksum", 5, &program::checksum},
        action{"algorithm", 8, &program::algorithm},   action{"vector", 4, &program::use_vector},
        action{"host read", 10, &program::host_read},  action{"host write", 10, &program::host_write},
        action{"I/O", 7, &program::input_output},      action{"reallocate", 8, &program::reallocate},
        action{"resident", 2, &program::resident},     action{"threads", 6, &program::threads},
        action{"fork", 1, &program::fork_a_child},     action{"repeat", 8, &program::repeat}};
    int ticket = below(std::accumulate(actions.begin(), actions.end(), 0,
                                       [](int sum, const action& each) { return sum + each.weight; }));
    const action* chosen = actions.data();
    while ((ticket -= chosen->weight) >= 0) ++chosen;
    if (history_.size() == 40) history_.pop_front();
    history_.emplace_back(chosen->name);
    ++steps_taken_;
    try {
      (this->*chosen->run)();
    } catch (const ferry::error& problem) {
      ADD_FAILURE() << problem.what();
    }
  }

  // Choices. They use the engine's own numbers, so that a seed means one program under every standard library.

  int below(int bound) { return engine_() % bound; }
  word salt() { return engine_(); }

  int variant(int count) {
    const int chosen = below(count);
    history_.back() += " #" + std::to_string(chosen);
    return chosen;
  }

  /// Small, or on either side of a page's edge at or above the size where blocks start to stay.
  int array_size() {
    if (below(5) == 0) return 1 + below(3 * page);
    static constexpr std::array pages{15, 16, 16, 17, 32, 33, 48, 63};
    const bool huge = below(25) == 0 && !support::is_set("FERRY_MEMORY_LIMIT");
    const int edge = (huge ? 512 : pages[below(pages.size())]) * page;
    return edge + (below(3) == 0 ? below(page) : below(3) - 1);
  }

  /// Mostly a slot that was just used, since faults of this kind need several steps on one array.
  int any_slot() {
    if (below(4) == 0) recent_[below(recent_.size())] = below(slots);
    return recent_[below(recent_.size())];
  }

  int place_in(int size) {
    const int place = below(size);
    return below(2) == 0 ? place : std::clamp(place / page * page + below(3) - 1, 0, size - 1);
  }

  part whole(int slot) { return {arrays_[slot]->real(), arrays_[slot]->model()}; }

  part part_of(int slot) {
    const int size = whole(slot).size();
    const int shape = below(6);
    const int first = shape < 3 ? 0 : place_in(size);
    const int count = shape < 3 ? size : shape == 3 ? std::min(size - first, 1 + below(9)) : 1 + place_in(size - first);
    history_.back() += " " + std::to_string(slot) + "[" + std::to_string(first) + ", +" + std::to_string(count) +
                       ") of " + std::to_string(size);
    return whole(slot).slice(first, count);
  }

  part any_part() { return part_of(any_slot()); }

  /// Parts of two arrays, which therefore do not overlap.
  std::pair<part, part> two_parts() {
    const int first = any_slot();
    const int second = any_slot();
    return {part_of(first), part_of(second == first ? (first + 1) % slots : second)};
  }

  std::pair<part, part> two_equal_parts() {
    const auto [first, second] = two_parts();
    const int count = std::min(first.size(), second.size());
    return {first.slice(0, count), second.slice(second.size() - count, count)};
  }

  // Loops.

  static void derive(const part& in, const part& out, word salt) {
    parallel::derive(in.real.data(), out.real.data(), out.size(), salt);
    serial::derive(in.model.data(), out.model.data(), out.size(), salt);
  }

  static void update(const part& data, int stride, word salt) {
    const int count = (data.size() + stride - 1) / stride;
    parallel::update(data.real.data(), count, stride, salt);
    serial::update(data.model.data(), count, stride, salt);
  }

  static void update_on_host(const part& data, int stride, word salt) {
    const int count = (data.size() + stride - 1) / stride;
    for (const words each : {data.real, data.model}) serial::update(each.data(), count, stride, salt);
  }

  void derive() {
    const auto [in, out] = two_equal_parts();
    derive(in, out, salt());
  }

  void update() {
    const part data = any_part();
    const int stride = std::array{1, 1, 2, 3, page + 1}[variant(5)];
    std::optional<ferry::device_scope> on;
    if (variant(5) == 0) on.emplace("host");
    update(data, stride, salt());
  }

  /// The same calls again and again, as in a time step, while anything may happen to their arrays.
  void repeat() {
    const int from = any_slot();
    const int to = (from + 1 + below(2)) % slots;
    for (int round = 0; round < 8; ++round) {
      const int count = std::min(whole(from).size(), whole(to).size());
      derive(whole(from).slice(0, count), whole(to).slice(0, count), 1);
      update(whole(to), 2, 1);
      recent_.fill(below(2) == 0 ? from : to);
      constexpr std::array others{&program::host_read, &program::host_write, &program::reallocate,
                                  &program::write_some};
      if (round >= 3 && below(2) == 0) (this->*others[variant(others.size())])();
    }
  }

  void write_some() {
    const auto [in, out] = two_equal_parts();
    const word value = salt();
    parallel::write_some(in.real.data(), out.real.data(), out.size(), value);
    serial::write_some(in.model.data(), out.model.data(), out.size(), value);
  }

  void write_tile() {
    const part data = any_part();
    const int pitch = 1 + below(std::min(data.size(), 2 * page));
    const int columns = std::array{1, pitch, 1 + below(pitch)}[variant(3)];
    const word value = salt();
    parallel::write_tile(data.real.data(), data.size() / pitch, columns, pitch, value);
    serial::write_tile(data.model.data(), data.size() / pitch, columns, pitch, value);
  }

  /// The table's pointer may lie inside its array, and keys may be negative.
  void by_data() {
    const auto [table, out] = two_parts();
    const int middle = below(2) * below(table.size());
    std::vector<int> keys(out.size());
    for (int& key : keys) key = below(table.size()) - middle;
    if (variant(2) == 0) {
      parallel::gather(&table.real[middle], keys.data(), out.real.data(), out.size());
      serial::gather(&table.model[middle], keys.data(), out.model.data(), out.size());
    } else {
      parallel::tally(&table.real[middle], keys.data(), out.size());
      serial::tally(&table.model[middle], keys.data(), out.size());
    }
  }

  void checksum() {
    const part data = any_part();
    EXPECT_EQ(parallel::checksum(data.real.data(), data.size()), serial::checksum(data.model.data(), data.size()));
  }

  void algorithm() {
    const auto [in, out] = two_equal_parts();
    const word value = salt();
    switch (variant(4)) {
      case 0:
        ferry::fill(out.real, value);
        std::ranges::fill(out.model, value);
        break;
      case 1:
        ferry::copy(in.real, out.real);
        std::ranges::copy(in.model, out.model.begin());
        break;
      case 2:
        ferry::inclusive_scan(in.real, out.real);
        std::partial_sum(in.model.begin(), in.model.end(), out.model.begin());
        break;
      default: EXPECT_EQ(ferry::reduce(in.real, value), std::accumulate(in.model.begin(), in.model.end(), value));
    }
  }

  /// By its own name, where the other steps go through a pointer.
  void use_vector() {
    ferry::vector<word>& vector = *arrays_[vector_slot]->vector();
    const words model = whole(vector_slot).model;
    const int at = place_in(model.size());
    const word value = salt();
    recent_[0] = vector_slot;
    switch (variant(4)) {
      case 0:
        ferry::parallel_for(at, vector.size(), [&](int i) { vector[i] ^= value; });
        for (word& each : model.subspan(at)) each ^= value;
        break;
      case 1: vector.set(at, model[at] = value); break;
      case 2: EXPECT_EQ(vector.get(at), model[at]); break;
      default: EXPECT_EQ(first_difference(vector.to_host(), model), -1);
    }
  }

  // The host.

  void host_read() {
    const part data = any_part();
    switch (variant(4)) {
      case 0: data.expect_right(); break;
      case 1: EXPECT_EQ(std::memcmp(data.real.data(), data.model.data(), data.real.size_bytes()), 0); break;
      case 2:
        for (int at = data.size() - 1; at >= 0; at -= 5 * page) data.slice(at, 1).expect_right();
        break;
      default: data.slice(place_in(data.size()), 1).expect_right();
    }
  }

  void host_write() {
    const auto [in, out] = two_equal_parts();
    const word value = salt();
    switch (variant(5)) {
      case 0: update_on_host(out, 1, value); break;
      case 1:
        for (const words each : {out.real, out.model}) std::memset(each.data(), value % 256, each.size_bytes() - 1);
        break;
      case 2:
        std::memcpy(out.real.data(), in.real.data(), in.real.size_bytes());
        std::ranges::copy(in.model, out.model.begin());
        break;
      case 3: update_on_host(out, 3 * page, value); break;
      default: const int at = place_in(out.size()); out.real[at] = out.model[at] = value;
    }
  }

  void input_output() {
    const auto [in, out] = two_equal_parts();
    channels[variant(channels.size())].copy(in.real, out.real);
    std::ranges::copy(in.model, out.model.begin());
  }

  void allocate(int slot, int size = 0) {
    const owner kind = slot == vector_slot ? owner::ferry_vector : below(3) == 0 ? owner::std_vector : owner::c_heap;
    if (size == 0) size = array_size();
    arrays_[slot].reset();
    arrays_[slot] = std::make_unique<array>(kind, size, salt());
  }

  /// A new array of the old size is likely to get the old one's pages, and must not get its contents.
  void reallocate() {
    const int slot = any_slot();
    if (slot == resident_slot_) return;
    history_.back() += " " + std::to_string(slot);
    switch (variant(3)) {
      case 0: arrays_[slot]->resize(array_size()); break;
      case 1: allocate(slot, whole(slot).size()); break;
      default: allocate(slot);
    }
  }

  /// Other steps run inside the scope, with no fetch or push but by chance.
  void resident() {
    const int slot = any_slot();
    if (resident_slot_ != -1 || slot == vector_slot) return;
    const words held = part_of(slot).real;
    ferry::resident keep(held);
    resident_slot_ = slot;
    for (int k = below(12); k >= 0 && !testing::Test::HasFailure(); --k) {
      recent_[k % recent_.size()] = slot;
      step();
      if (below(10) == 0) keep.fetch(held);
    }
    resident_slot_ = -1;
    history_.back() += ", then the resident scope ends";
  }

  static void at_once(const std::function<void()>& first, const std::function<void()>& second) {
    const auto thrice = [](const std::function<void()>& work) {
      for (int round = 0; round < 3; ++round) work();
    };
    std::future<void> other = std::async(std::launch::async, thrice, first);
    thrice(second);
    other.get();
  }

  /// No word is written by one thread while the other touches it, but they share pages.
  void threads() {
    const auto [in, out] = two_equal_parts();
    const word value = salt();
    const int cut = place_in(out.size());
    const part left = out.slice(0, cut);
    const part right = out.slice(cut, out.size() - cut);
    const part odd = out.slice(1, out.size() - 1);
    const part even = out;
    const part read = in;
    switch (variant(7)) {
      case 0: return at_once([&] { update(even, 2, value); }, [&] { update(odd, 2, value); });
      case 1: return at_once([&] { update(even, 2, value); }, [&] { update_on_host(odd, 2, value); });
      case 2: return at_once([&] { update(left, 1, value); }, [&] { update(right, 1, value); });
      case 3: return at_once([&] { update(left, 1, value); }, [&] { update_on_host(right, 1, value); });
      case 4: return at_once([&] { update(left, 1, value); }, [&] { right.expect_right(); });
      case 5: return at_once([&] { derive(read, even, value); }, [&] { read.expect_right(); });
      default: update(even, 1, value); return at_once([&] { even.expect_right(); }, [&] { even.expect_right(); });
    }
  }

  /// The child sees the values, and what it then writes stays its own.
  void fork_a_child() {
    const part data = any_part();
    const pid_t child = fork();
    ASSERT_NE(child, -1);
    if (child == 0) {
      update_on_host(data, 2, 1);
      for (int slot = 0; slot < slots; ++slot) {
        if (first_difference(whole(slot).real, whole(slot).model) != -1) _exit(1 + slot);
      }
      _exit(0);
    }
    update(data, 1, salt());
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0) << "an exit code is one more than the slot that differed: " << WEXITSTATUS(status);
  }

  std::mt19937 engine_;
  std::array<std::unique_ptr<array>, slots> arrays_;
  std::array<int, 3> recent_{0, 1, 2};
  int resident_slot_ = -1;
  int steps_taken_ = 0;
  std::deque<std::string> history_;
};

TEST(StayingProperty, RandomProgramsAgreeWithTheSerialModel) {
  for_each_run(4, 500, [](unsigned seed, int steps) { program(seed).run(steps); });
}

}  // namespace
}  // namespace staying
