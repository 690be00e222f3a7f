#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>

namespace ferry::runtime {

enum side : std::uint8_t { host_side, gpu_side };

/// What `auto` knows of a call beforehand. Times are in seconds.
struct workload {
  std::uint64_t iterations = 0;
  std::uint64_t bytes = 0;        ///< of host data, that would go to the GPU or come back
  std::array<double, 2> moves{};  ///< for each side, to bring vectors away from where they belong
  bool is_light = false;
  bool is_queued = false;  ///< on the GPU
  unsigned cores = 1;
};

/// A one-off move of a vector, which is likely to go back later.
double cost_of_moving(std::uint64_t bytes);

/// The times of one loop on both sides, for each size that it has had.
class cost_history {
 public:
  struct verdict {
    side place;
    bool is_trial;  ///< it has to be timed, even if it could be queued
    std::array<double, 2> seconds;
    std::array<bool, 2> is_measured;
  };

  verdict choose(const workload& work);
  void record(const workload& work, side place, double seconds);
  /// That side failed to start a call of this size. Memory may be freed, so it is tried again, ever more rarely.
  void rule_out(const workload& work, side place);

 private:
  struct timings {
    std::array<double, 3> recent{};  ///< for an iteration
    std::uint64_t count = 0;
    double spent_after_first = 0;
    double passed_over = 0;  ///< the time that the other side has had since this one's last call
    std::uint64_t calls_to_sit_out = 0;

    double least() const;
    bool is_settled() const;
  };
  using size_class = std::pair<int, int>;

  static size_class class_of(const workload& work);
  double guess_for_host(const workload& work) const;

  std::mutex mutex_;
  std::uint64_t pause_ = 4;
  std::map<size_class, std::array<timings, 2>> sizes_;
};

}  // namespace ferry::runtime
