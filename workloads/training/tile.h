// A tile: the fewest replicas of a job that fill whole nodes, and whose groups reach beyond them
// only to reduce gradients and share weights. The job is a row of equal tiles.
#pragma once

#include <vector>

#include "sim/program/program.h"

namespace goodputsim::workloads {

struct Tile {
  int ranks() const { return static_cast<int>(workload.ranks.size()); }
  // The rank in the job of a rank of any tile.
  int RankOf(int tile, int rank) const { return (rank / run * count + tile) * run + rank % run; }

  // The ranks of one tile, with the whole job's programs.
  sim::Workload workload;
  // By group: whether it stands for one that has these members in every tile, in rank order.
  std::vector<bool> spans;
  int count = 1;
  int run = 1;  // So many of a tile's ranks are consecutive in the job.
};

}  // namespace goodputsim::workloads
