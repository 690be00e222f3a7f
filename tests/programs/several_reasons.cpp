// Each marked line must get one error for each text after the mark, and no other line any.

#include <cstdlib>
#include <ferry/ferry.hpp>
#include <iostream>
#include <mutex>
#include <sstream>
#include <vector>

int main(int count, char** /*arguments*/) {
  std::vector<int> v(9);
  std::vector<bool> bits(9);
  std::mutex lock;
  int sum = 0;
  ferry::parallel_for(0, 9, [&](int i) {
    std::cout << "item " << i << std::endl;  // refused: streams
    std::ostringstream text;                 // refused: streams
    text << i;
    const std::scoped_lock held(lock);  // refused: locks
    const long double wide = 0.1L * i;  // refused: long double
    v[i] = static_cast<int>(wide * wide);
    v[std::rand() % count] = i;  // refused: <random>
    sum += std::rand();          // refused: <random>; parallel_reduce
    bits[i] = true;              // refused: std::vector<char>
    v[i] += bits[i + 1] ? 1 : 0;
  });
  return sum;
}
