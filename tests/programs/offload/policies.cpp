// Each of the standard's parallel algorithms beside its serial form. It builds as C++17 too.

#include <algorithm>
#include <cstdlib>
#include <execution>
#include <list>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "checks.hpp"

namespace {

using numbers = std::vector<int>;
constexpr auto par = std::execution::par;

struct operands {
  operands() {
    for (int i = 0; i < 90; ++i) a[i] = i * 37 % 23, b[i] = i < 50 ? a[i] : -1;
  }

  numbers a = numbers(90);
  numbers b = numbers(90);
  numbers out = numbers(180);
  long answer = 0;
};

template <class Result>
long answer_of(const operands& /*given*/, const Result& result) {
  return static_cast<long>(result);
}
long answer_of(operands& given, numbers::iterator place) {
  for (numbers* each : {&given.a, &given.b, &given.out}) {
    if (!std::less<>()(place.base(), each->data()) && std::less_equal<>()(place.base(), each->data() + each->size()))
      return place - each->begin();
  }
  return -1;
}
long answer_of(operands& given, const std::pair<numbers::iterator, numbers::iterator>& both) {
  return 1000 * answer_of(given, both.first) + answer_of(given, both.second);
}

template <class Call>
operands after(const Call& call) {
  operands given;
  if constexpr (std::is_void_v<decltype(call(given.a, given.b, given.out))>) {
    call(given.a, given.b, given.out);
  } else {
    given.answer = answer_of(given, call(given.a, given.b, given.out));
  }
  return given;
}

bool are_same(const operands& left, const operands& right) {
  return left.a == right.a && left.b == right.b && left.out == right.out && left.answer == right.answer;
}
/// What a removal leaves behind its result is unspecified.
bool keep_the_same(const operands& left, const operands& right) {
  return left.answer == right.answer && std::equal(left.a.begin(), left.a.begin() + left.answer, right.a.begin());
}

#define ALL(range) (range).begin(), (range).end()
#define WITH_OPERANDS(...)                                                                             \
  after([&]([[maybe_unused]] numbers& a, [[maybe_unused]] numbers& b, [[maybe_unused]] numbers& out) { \
    return __VA_ARGS__;                                                                                \
  })
#define COMPARE(agree, name, ...) \
  EXPECT(agree(WITH_OPERANDS(std::name(par, __VA_ARGS__)), WITH_OPERANDS(std::name(__VA_ARGS__))))
#define SAME(name, ...) COMPARE(are_same, name, __VA_ARGS__)

const auto is_odd = [](int x) { return x % 2 != 0; };
const auto by_threes = [](auto& x, auto& y) { return x / 3 < y / 3; };

/// As programs write them, it lacks much that its category promises.
struct counter {
  using difference_type = int;
  using value_type = int;
  using pointer = const int*;
  using reference = int;
  using iterator_category = std::random_access_iterator_tag;

  int operator*() const { return at; }
  int operator[](int offset) const { return at + offset; }
  counter& operator++() { return *this += 1; }
  counter& operator--() { return *this += -1; }
  counter& operator+=(int offset) { return at += offset, *this; }
  counter operator+(int offset) const { return {at + offset}; }
  int operator-(counter other) const { return at - other.at; }
  bool operator==(counter other) const { return at == other.at; }
  bool operator!=(counter other) const { return at != other.at; }
  bool operator<(counter other) const { return at < other.at; }

  int at;
};

struct with_scratch {
  int operator()(int x) {
    scratch[x % 2] = x;
    return 2 * scratch[x % 2];
  }
  int scratch[2];
};

void loops() {
  SAME(for_each_n, a.begin(), 50, [](int& x) { x *= 3; });         // on device
  SAME(transform, ALL(a), out.begin(), with_scratch());            // on device
  SAME(transform, ALL(a), b.rbegin(), a.begin(), std::minus<>());  // on device
  SAME(transform, counter{3}, counter{60}, out.begin(), is_odd);   // on device
  SAME(copy, ALL(a), out.begin() + 1);                             // on device
  SAME(copy_n, a.begin(), -4, out.begin());
  SAME(move, ALL(a), out.begin());                                    // on device
  SAME(reverse_copy, ALL(a), out.begin());                            // on device
  SAME(rotate_copy, a.begin(), a.begin() + 7, a.end(), out.begin());  // on device
  SAME(fill, ALL(a), a[5]);                                           // on device
  SAME(replace, ALL(a), 14, 2);                                       // on device
  SAME(replace_copy_if, ALL(a), out.begin(), is_odd, 8);              // on device
  SAME(swap_ranges, ALL(a), b.begin());                               // on device
  SAME(reverse, a.begin(), a.end() - 1);                              // on device
  SAME(adjacent_difference, ALL(a), out.begin());                     // on device
}

void folds() {
  SAME(reduce, ALL(a));                                                                                    // on device
  SAME(reduce, ALL(a), 1L << 40, std::bit_xor<>());                                                        // on device
  SAME(transform_reduce, ALL(a), b.begin(), 5L);                                                           // on device
  SAME(transform_reduce, counter{0}, counter{90}, 0.5, std::plus<>(), [&](int i) { return a[i] / 4.0; });  // on device
  SAME(count, ALL(a), 3);                                                                                  // on device
  SAME(all_of, ALL(a), is_odd);                                                                            // on device
  SAME(any_of, ALL(a), is_odd);                                                                            // on device
  SAME(any_of, a.begin(), a.begin(), is_odd);
  SAME(none_of, ALL(a), [](int x) { return x > 99; });         // on device
  SAME(equal, a.begin(), a.begin() + 50, b.begin());           // on device
  SAME(equal, ALL(a), ALL(b), std::greater_equal<>());         // on device
  SAME(is_sorted, b.begin() + 50, b.end());                    // on device
  SAME(is_partitioned, ALL(b), [](int x) { return x >= 0; });  // on device
  SAME(find, ALL(b), -1);                                      // on device
  SAME(find_if_not, ALL(a), [](int x) { return x < 99; });     // on device
  SAME(adjacent_find, ALL(b));                                 // on device
  SAME(is_sorted_until, ALL(a));                               // on device
  SAME(is_heap_until, b.begin() + 47, b.end());                // on device
  SAME(find_first_of, ALL(a), b.begin() + 9, b.begin() + 12);  // on device
  SAME(search, ALL(a), b.begin() + 30, b.begin() + 34);        // on device
  SAME(mismatch, ALL(a), b.begin());                           // on device
}

void scans_and_sorts() {
#if __cplusplus >= 202002L
  SAME(sort, ALL(a));                                                                         // on device
  SAME(stable_sort, ALL(a), by_threes);                                                       // on device
  SAME(merge, b.begin() + 50, b.end(), out.begin() + 170, out.end(), a.begin());              // on device
  SAME(min_element, ALL(a), by_threes);                                                       // on device
  SAME(minmax_element, ALL(a));                                                               // on device
  SAME(inclusive_scan, ALL(a), a.begin());                                                    // on device
  SAME(exclusive_scan, ALL(a), out.begin(), 4, [](int x, int y) { return std::max(x, y); });  // on device
  SAME(copy_if, ALL(a), out.begin(), is_odd);                                                 // on device
  SAME(remove_copy, ALL(a), out.begin(), 14);                                                 // on device
  SAME(unique_copy, ALL(b), out.begin());                                                     // on device
  SAME(stable_partition, ALL(a), is_odd);                                                     // on device
  COMPARE(keep_the_same, remove_if, ALL(a), is_odd);                                          // on device
  numbers a = operands().a;
  std::nth_element(par, a.begin(), a.begin() + 45, a.end());  // on device
  EXPECT(a[45] == WITH_OPERANDS(std::sort(ALL(a))).a[45]);
#endif
}

/// The ranges of `a` and `b` have these lengths. They are empty, equal in part, and longer than each other.
constexpr std::pair<int, int> lengths[] = {{0, 0}, {0, 3}, {3, 0}, {1, 1}, {2, 5}, {5, 2}, {90, 4}, {50, 50}, {61, 90}};
#define A a.begin(), a.begin() + n
#define B b.begin(), b.begin() + m

struct seven {
  int value = 7;
};

void searches_of_any_length(int n, int m) {
  const auto is_as_odd = [](int x, int y) { return is_odd(x) == is_odd(y); };
  SAME(find_end, A, B, is_as_odd);                              // on device
  SAME(search_n, A, m, 1, [](int x, int y) { return x > y; });  // on device
  SAME(lexicographical_compare, A, B);                          // on device
  SAME(lexicographical_compare, B, A, by_threes);               // on device
}

void raw_memory_of_any_length(int n, int m) {
  SAME(generate, A, [m] { return m; });         // on device
  SAME(uninitialized_move, A, out.begin());     // on device
  SAME(uninitialized_fill_n, a.begin(), n, m);  // on device
  SAME(uninitialized_value_construct, A);       // on device
  std::vector<seven> sevens(n + 1, {0});
  std::uninitialized_default_construct(par, sevens.begin(), sevens.end() - 1);  // on device
  EXPECT(std::count_if(ALL(sevens), [](seven each) { return each.value == 7; }) == n);
}

#if __cplusplus >= 202002L
void scans_and_moves_of_any_length(int n, int m) {
  const auto later = [](int x, int y) { return y != 0 ? y : x; };
  SAME(transform_inclusive_scan, A, a.begin(), later, [](int x) { return x % 3; });  // on device
  SAME(transform_inclusive_scan, A, out.begin(), std::plus<>(), is_odd, 5L);         // on device
  SAME(transform_exclusive_scan, counter{0}, counter{n}, out.begin(), m, later,
       [&](int i) { return a[i]; });                                                // on device
  SAME(partition_copy, A, out.begin(), b.end() - n, [m](int x) { return x < m; });  // on device
  SAME(rotate, a.begin(), a.begin() + std::min(m, n), a.begin() + n);               // on device
  SAME(partial_sort_copy, A, B);                                                    // on device
}

/// Equal elements differ in their low bits, which shows the range and the place that each was taken from.
void sets_of_any_length(int n, int m) {
  const auto by_key = [](int x, int y) { return x / 256 < y / 256; };
  numbers left(n);
  numbers right(m);
  for (int i = 0; i < n; ++i) left[i] = i * i / 300 * 256 + i;
  for (int i = 0; i < m; ++i) right[i] = i / 3 * 256 + 128 + i;
  SAME(set_union, ALL(left), ALL(right), out.begin(), by_key);                 // on device
  SAME(set_intersection, ALL(left), ALL(right), out.begin(), by_key);          // on device
  SAME(set_difference, ALL(left), ALL(right), out.begin(), by_key);            // on device
  SAME(set_symmetric_difference, ALL(left), ALL(right), out.begin(), by_key);  // on device
  SAME(includes, ALL(left), ALL(right), by_key);                               // on device
}
#endif

void for_the_host() {
  const auto by_name = [](int x, int y) { return std::getenv("NO_SUCH_VARIABLE") == nullptr && x > y; };
  SAME(stable_sort, ALL(a), by_name);
  SAME(count_if, ALL(a), [&](int x) { return by_name(x, 5); });  // on host
  std::vector<std::string> names(9);
  std::for_each(par, ALL(names), [](std::string& each) { each.assign(40, 'x'); });  // on host
  EXPECT(names[8].size() == 40);
  std::fill(par, ALL(names), names[0] + 'y');  // on host
  std::list<int> linked{1, 2, 3};
  EXPECT(std::reduce(par, ALL(linked)) == 6);
  std::vector<bool> bits(9);
  std::fill(par, bits.begin(), bits.begin() + 1, true);  // The library's threads would race for more bits of one word.
  EXPECT(std::count(par, ALL(bits), true) == 1);
}

}  // namespace

int main() {
  loops();
  folds();
  scans_and_sorts();
  for (const auto& [n, m] : lengths) {
    searches_of_any_length(n, m);
    raw_memory_of_any_length(n, m);
#if __cplusplus >= 202002L
    scans_and_moves_of_any_length(n, m);
    sets_of_any_length(n, m);
#endif
  }
  for_the_host();
  return failures;
}
