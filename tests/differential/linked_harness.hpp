#pragma once

// Runs the programs of linked.py serially and through Ferry, and prints a verdict for each. See run.py.

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <ferry/error.hpp>
#include <ferry/parallel_for.hpp>
#include <ferry/parallel_reduce.hpp>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <typeinfo>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "integers.hpp"

/// The host's side of one run of a program. Two with the same seed make the same choices, whatever their addresses are.
class host {
 public:
  static constexpr int most_slots = 70;

  struct checkpoint {
    std::string name;
    u64 hash;
  };

  host(u64 seed, bool is_serial) : state_(seed), is_serial_(is_serial) {}

  u32 bits() { return static_cast<u32>((state_ = state_ * 6364136223846793005 + 1442695040888963407) >> 32); }
  u32 below(u32 limit) { return bits() % limit; }

  /// Mostly short. Now and then an array of plain elements is long enough to be a block of its own.
  u32 length(std::size_t element_size) {
    if (element_size > 4 || below(150) != 0) return below(5);
    return (below(2) == 0 ? 3000 : 70000) / element_size;
  }

  /// Memory that lasts until it is dropped, or until the run ends.
  template <class T>
  T* make(std::size_t count) {
    T* made = new T[count]();
    owned_[made] = std::shared_ptr<T[]>(made);
    return made;
  }
  void drop(const void* made) { owned_.erase(made); }

  /// Null, a small number, a number that is no address, or memory that has been freed.
  void* dangling() {
    const u32 kind = below(6);
    constexpr std::array<std::uintptr_t, 3> numbers{0, 24, 0xdeadbeefdeadbee8};
    if (kind < numbers.size()) return std::bit_cast<void*>(numbers[kind]);
    const auto freed = std::bit_cast<std::uintptr_t>(std::malloc(kind == 3 ? 1 << 20 : 8 << below(6)));
    std::free(std::bit_cast<void*>(freed));
    return std::bit_cast<void*>(freed);
  }

  /// During `walk`, a few values and links change. At other times a walk only hashes.
  void changing(const std::function<void()>& walk) {
    rarity_ = below(2) == 0 ? 10 : 100;
    walk();
    rarity_ = 0;
  }
  bool edits() { return rarity_ != 0 && below(rarity_) == 0; }

  template <class Number>
  void visit(Number& value) {
    if (edits()) value = static_cast<Number>(below(100));
    if constexpr (std::is_floating_point_v<Number>) {
      note(std::bit_cast<u64>(static_cast<double>(value)));
    } else {
      note(static_cast<u64>(value));
    }
  }
  void note(u64 value) { hash_ = std::rotl((hash_ ^ value) * 0x100000001b3, 17); }

  /// What has been noted so far must be the same in both runs.
  void check(const std::string& what, int call) {
    checkpoints_.push_back({what + " after call " + std::to_string(call), hash_});
  }
  const std::vector<checkpoint>& checkpoints() const { return checkpoints_; }

  template <class Body>
  void for_each(int count, const Body& body) const {
    if (!is_serial_) return ferry::parallel_for(0, count, body);
    for (int i = 0; i < count; ++i) body(i);
  }

  template <class Body>
  u32 sum(int count, const Body& body) const {
    if (!is_serial_) return ferry::parallel_reduce(0, count, u32{0}, std::plus<>(), body);
    u32 total = 0;
    for (int i = 0; i < count; ++i) total += body(i);
    return total;
  }

  u32* cells = nullptr;  ///< The four that belong to the slot that is being grown.
  std::map<const std::type_info*, std::shared_ptr<void>> last_made;

 private:
  u64 state_;
  bool is_serial_;
  u32 rarity_ = 0;
  u64 hash_ = 0;
  std::vector<checkpoint> checkpoints_;
  std::map<const void*, std::shared_ptr<void>> owned_;
};

struct generated_case {
  const char* name;
  void (*run)(host&);
};

inline std::string verdict_of(const generated_case& one, u64 seed) try {
  host serial(seed, true);
  one.run(serial);
  host parallel(seed, false);
  one.run(parallel);
  for (std::size_t k = 0; k < serial.checkpoints().size(); ++k) {
    const auto& [name, hash] = serial.checkpoints()[k];
    if (parallel.checkpoints().at(k).hash != hash) return "WRONG: " + name;
  }
  return "same";
} catch (const ferry::error& failed) {
  std::string verdict = std::string("FAILED: ") + failed.what();
  std::ranges::replace(verdict, '\n', ' ');
  return verdict;
}

/// Starts at the case whose number is the program's first argument.
inline int run_cases(const std::vector<generated_case>& cases, char** arguments) {
  for (std::size_t k = std::stoi(arguments[1]); k < cases.size(); ++k) {
    alarm(300);
    // An interpreter would take minutes, and gigabytes, for the few heavy cases.
    const itimerval patience{.it_value = {.tv_sec = std::getenv("OCLGRIND_NUM_THREADS") != nullptr ? 10 : 0}};
    setitimer(ITIMER_VIRTUAL, &patience, nullptr);
    std::string verdict = "same";
    for (u64 seed = 1; seed <= 2 && verdict == "same"; ++seed)
      verdict = verdict_of(cases[k], std::hash<std::string>{}(cases[k].name) + seed);
    std::printf("%s\t%.400s\n", cases[k].name, verdict.c_str());
    std::fflush(stdout);
    if (verdict.starts_with("FAILED")) break;  // A fault may have lost the device.
  }
  return 0;
}
