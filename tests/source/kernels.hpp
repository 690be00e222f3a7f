#pragma once

#include <ferry/ferry.hpp>

#include "support/support.hpp"

inline ferry::program test_program(const std::string& file) {
  return ferry::program::from_file(TEST_FOLDER "/kernels/" + file);
}

inline std::vector<std::string> roles_of(const ferry::kernel& kernel) {
  std::vector<std::string> roles;
  for (const ferry::parameter& each : kernel.parameters())
    roles.push_back(each.type + " " + each.name + ": " + std::string(to_string(each.role)));
  return roles;
}

/// For the kernel `indices`, which writes ten numbers for each item.
inline void expect_right_indices(const ferry::kernel& indices) {
  const int items[] = {6, 4, 2};
  const int group[] = {3, 2, 1};
  const int offset[] = {10, 20, 30};
  const ferry::grid grids[] = {{{6}, {3}, {10}}, {{6, 4}, {3, 2}, {10, 20}}, {{6, 4, 2}, {3, 2, 1}, {10, 20, 30}}};
  for (int rank = 1; rank <= 3; ++rank) {
    std::vector<int> wanted;
    for (int flat = 0; flat < (rank == 1 ? 6 : rank == 2 ? 24 : 48); ++flat) {
      const int at[] = {flat % 6, flat / 6 % 4, flat / 24};
      for (int k = 0; k < 3; ++k) wanted.push_back(k < rank ? at[k] + offset[k] : 0);
      for (const int index : at) wanted.push_back(index);
      for (int k = 0; k < 3; ++k) wanted.push_back(k < rank ? items[k] / group[k] : 1);
      wanted.push_back(rank);
    }
    std::vector<int> got(wanted.size());
    indices(grids[rank - 1], got);
    EXPECT_EQ(got, wanted) << "rank " << rank;
  }
}
