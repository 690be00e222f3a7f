#include <cmath>
#include <numeric>

#include "support/support.hpp"

namespace {

using ferry::random::philox;
using testing::ElementsAre;

// The known answers that the generator's authors publish with Random123.
TEST(Random, IsPhilox) {
  EXPECT_THAT(philox(0).words(4).to_host(), ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(ferry::detail::philox_block<std::uint64_t>(0x299f31d0a4093822, 0x0370734413198a2e, 0x85a308d3243f6a88),
              ElementsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

TEST(Random, AVectorHoldsWhatSingleDrawsGive) {
  philox whole(42, 7);
  philox single = whole;
  for (const std::size_t count : {0, 1, 2, 301}) {
    for (const float x : whole.uniform<float>(count).to_host()) ASSERT_EQ(x, single.next_uniform<float>());
    ASSERT_EQ(whole.next_word(), single.next_word());
    for (const double x : whole.uniform<double>(count).to_host()) ASSERT_EQ(x, single.next_uniform<double>());
    for (const float x : whole.normal<float>(count).to_host()) ASSERT_NEAR(x, single.next_normal<float>(), 1e-5);
    for (const double x : whole.normal<double>(count).to_host()) ASSERT_NEAR(x, single.next_normal<double>(), 1e-13);
  }
}

TEST(Random, WorksInABody) {
  support::expect_as_serial(300, [](int i) {
    philox stream(99, i);
    double sum = stream.next_uniform<float>();
    for (int k = 0; k < i % 7; ++k) sum += stream.next_uniform<double>();
    return sum;
  });
  support::expect_near_serial(300, 1e-5, [](int i) { return std::array{philox(99, i).next_normal<float>()}; });
}

TEST(Random, LargeNormalSamplesHaveTheirMoments) {
  const std::vector<float> draws = philox(1).normal<float>(1000000, -2, 3).to_host();
  const double mean = std::accumulate(draws.begin(), draws.end(), 0.0) / 1e6;
  const double squares = std::accumulate(draws.begin(), draws.end(), 0.0,
                                         [&](double sum, float x) { return sum + (x - mean) * (x - mean); });
  EXPECT_NEAR(mean, -2, 0.015);
  EXPECT_NEAR(std::sqrt(squares / 1e6), 3, 0.011);
}

TEST(Random, ExtremeWordsGiveFiniteNumbers) {
  for (const std::uint32_t word : {0U, 0xFFFFFFFFU}) {
    const std::array words{word, word, word, word};
    EXPECT_TRUE(std::isfinite(ferry::detail::normal_from<float>(words.data())));
    EXPECT_TRUE(std::isfinite(ferry::detail::normal_from<double>(words.data())));
    EXPECT_LT(ferry::detail::uniform_from<float>(words.data()), 1);
    EXPECT_LT(ferry::detail::uniform_from<double>(words.data()), 1);
  }
}

}  // namespace
