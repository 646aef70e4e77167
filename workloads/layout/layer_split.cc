#include "workloads/layout/layer_split.h"

#include <cstddef>

namespace goodputsim::workloads {

std::vector<int> SplitLayers(int layers, int chunks) {
  std::vector<int> split(chunks, layers / chunks);
  for (int spare = 0; spare < layers % chunks; ++spare) {
    ++split[spare < chunks - 2 ? spare + 1 : 0];
  }
  return split;
}

std::vector<int> SplitLayersAndEnds(int layers, int chunks) {
  std::vector<int> split(chunks, (layers + 2) / chunks);
  for (int spare = 0; spare < (layers + 2) % chunks; ++spare) ++split[spare];
  --split.front();
  --split.back();
  return split;
}

std::vector<int> SplitStages(const std::vector<int>& layers_per_stage, int virtual_stages) {
  std::vector<int> split;
  for (int chunk = 0; chunk < virtual_stages; ++chunk) {
    for (size_t stage = 0; stage < layers_per_stage.size(); ++stage) {
      const int layers = layers_per_stage[stage];
      // The first stage fills from the back, to spare the chunk that holds the embedding.
      const int turn = stage == 0 ? virtual_stages - 1 - chunk : chunk;
      split.push_back(layers / virtual_stages + (turn < layers % virtual_stages ? 1 : 0));
    }
  }
  return split;
}

}  // namespace goodputsim::workloads
