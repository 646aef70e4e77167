// How many layers each chunk of a pipeline holds.
#pragma once

#include <vector>

namespace goodputsim::workloads {

// Chunks differ by at most one layer. The last chunk also holds the output layer and the first the
// embedding, so they are the last to get a spare layer: 30 layers on 4 chunks are 7, 8, 8, 7, and
// 126 on 128 leave both ends without one.
std::vector<int> SplitLayers(int layers, int chunks);

// As torchtitan divides them: the two ends count as a layer each, and the earliest chunks get the
// spare ones. 32 layers on 4 chunks are 8, 9, 8, 7.
std::vector<int> SplitLayersAndEnds(int layers, int chunks);

// The most chunks that either can fill.
constexpr int MostChunks(int layers) { return layers + 2; }

// Divides each stage's layers among its chunks. Chunk c of stage s is number c x stages + s.
std::vector<int> SplitStages(const std::vector<int>& layers_per_stage, int virtual_stages);

}  // namespace goodputsim::workloads
