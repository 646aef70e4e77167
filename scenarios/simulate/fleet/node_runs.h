// Ascending nodes as runs: 0, 1, 2, 5 are (0, 2) and (5, 5).
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace goodputsim::scenarios {

inline std::vector<std::pair<int32_t, int32_t>> RunsOf(std::span<const int32_t> nodes) {
  std::vector<std::pair<int32_t, int32_t>> runs;
  for (const int32_t node : nodes) {
    if (runs.empty() || runs.back().second + 1 != node) runs.emplace_back(node, node);
    runs.back().second = node;
  }
  return runs;
}

}  // namespace goodputsim::scenarios
