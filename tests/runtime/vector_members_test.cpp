// A vector that changes its size, and an array, which cannot.

#include <iterator>
#include <sstream>

#include "support/support.hpp"

namespace {

TEST(VectorMembers, RandomChangesEqualTheStandardVector) {
  using element = std::tuple<int, double>;
  ferry::vector<element> ours;
  std::vector<element> theirs;
  std::mt19937 random(1);
  for (int step = 0; step < 600; ++step) {
    const unsigned action = random() % 13;
    const std::ptrdiff_t at = random() % (theirs.size() + 1);
    const std::size_t count = random() % 9;
    const element value(step, 0.5);
    const std::vector<element> some{{step, 1}, {step, 2}, {step, 3}};
    const auto change = [&](auto& v) -> std::ptrdiff_t {
      const auto index_of = [&](auto place) { return place - v.begin(); };
      switch (action) {
        case 0: v.push_back(v.empty() ? value : v.front()); break;
        case 1: v.emplace_back(step, 1.5); break;
        case 2: v.empty() ? void() : v.pop_back(); break;
        case 3: return index_of(v.insert(v.begin() + at, value));
        case 4: return index_of(v.insert(v.begin() + at, count, value));
        case 5: return index_of(v.insert(v.begin() + at, some.begin(), some.end()));
        case 6: return index_of(v.insert(v.begin() + at, {value, value}));
        case 7: return index_of(v.erase(v.begin() + at, v.begin() + std::min(at + count, v.size())));
        case 8: v.resize(at + 2 * count, value); break;
        case 9: v.reserve(v.size() + count); break;
        case 10: v.shrink_to_fit(); break;
        case 11: count == 0 ? v.clear() : void(); break;
        default: count < 3 ? v.assign(at + count, value) : void();
      }
      return 0;
    };
    ASSERT_EQ(change(ours), change(theirs)) << "step " << step;
    ASSERT_EQ(ours.to_host(), theirs) << "step " << step;
    ASSERT_GE(ours.capacity(), ours.size());
  }
  EXPECT_EQ(ours.get(0), theirs[0]);
}

TEST(VectorMembers, GrowingMovesOnlyNewElements) {
  ferry::vector<int> v(100'000, 1);
  support::expect_moves(2 * sizeof(int), 0, [&] {
    v.push_back(2);
    v.erase(v.insert(v.begin(), 3) + 1);
  });
  const int* first = v.data();
  v.push_back(4);
  EXPECT_EQ(first, v.data());
  std::istringstream text("5 6");
  v.assign(std::istream_iterator<int>(text), {});
  EXPECT_THAT(v.to_host(), testing::ElementsAre(5, 6));
}

TEST(VectorMembers, SpareRoomHoldsNoElements) {
  ferry::vector<int> v{1, 2, 3, 4};
  const ferry::expression<int> before = v + 1;
  v.pop_back();
  v = v + 1;
  EXPECT_THAT(before.to_host(), testing::ElementsAre(2, 3, 4, 5));
  EXPECT_THROW(ferry::copy(std::vector<int>(4), v.begin()), ferry::argument_error);
  if (!support::on_host()) EXPECT_THROW(ferry::parallel_for(0, 4, [&](int i) { v[i] = 0; }), ferry::index_error);
  EXPECT_THAT([&] { v.erase(v.end()); }, support::throws<ferry::index_error>("do not lie in its 3 elements"));
  EXPECT_THROW(ferry::vector<int>().pop_back(), ferry::index_error);
  EXPECT_THAT(v.to_host(), testing::ElementsAre(2, 3, 4));
}

TEST(VectorMembers, AnArrayKeepsItsSize) {
  ferry::array<int, 4> a{1, 2, 3};
  ferry::array<int, 4> b;
  static_assert(decltype(a)::size() == 4);
  b.fill(10);
  ferry::parallel_for(0, a.size(), [&](int i) { b[i] += a[i]; });
  a = b + 1;
  EXPECT_THAT(a.to_host(), testing::ElementsAre(12, 13, 14, 11));
  EXPECT_THAT([] { (ferry::array<int, 1>{1, 2}); }, support::throws<ferry::argument_error>("was given 2"));
}

}  // namespace
