// Each marked line must get one error for each text after the mark, and no other line any.

#include <cstdlib>
#include <ferry/ferry.hpp>
#include <iostream>
#include <map>
#include <mutex>
#include <sstream>
#include <vector>

struct shape {
  virtual ~shape() = default;
  virtual int corners() const { return 0; }
};

struct noisy_shape : shape {
  int corners() const override {
    asm volatile("nop");  // refused: assembly
    return 3;
  }
} noisy;

int main(int count, char** /*arguments*/) {
  std::vector<int> v(9);
  std::map<int, int> table;
  const shape& some = noisy;
  std::mutex lock;
  int sum = 0;
  ferry::parallel_for(0, 9, [&](int i) {
    std::cout << "item " << i << '\n';  // refused: streams
    std::ostringstream text;            // refused: streams
    text << i;
    const std::scoped_lock held(lock);  // refused: locks
    const long double wide = 0.1L * i;  // refused: long double
    v[i] = static_cast<int>(wide * wide);
    v[std::rand() % count] = i;  // refused: <random>
    sum += std::rand();          // refused: <random>; parallel_reduce
    v[i] += some.corners();
  });
  ferry::parallel_for(0, 9, [&](int i) { v[i] = table[i]; });  // refused: at() or find()
  return sum;
}
