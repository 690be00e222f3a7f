#include "support/recent_set.hpp"

#include <gtest/gtest.h>

namespace {

TEST(RecentSet, DropsWhatWasAskedForLongestAgo) {
  ferry::runtime::recent_set<int> set(2);
  int made = 0;
  const auto find = [&](const char* key) { return set.find(key, [&] { return std::make_shared<int>(++made); }); };
  find("a");
  const std::shared_ptr<int> held = find("b");
  EXPECT_EQ(*find("a"), 1);
  const std::weak_ptr<int> dropped = find("c");
  EXPECT_EQ(*find("a"), 1);
  EXPECT_EQ(*find("b"), 4);
  EXPECT_EQ(*held, 2);
  EXPECT_TRUE(dropped.expired());
}

}  // namespace
