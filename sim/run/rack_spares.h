// Spares that help only their own rack.
//
// The job's positions form blocks, and each block has to lie within one rack. A failed node takes a
// free node of its rack. If there is none, the whole block moves to a rack with room for it, and
// its healthy nodes become free. So a block of 16 in a rack of 18 outlasts two failures, and moves
// at the third, which leaves 15 free nodes behind. The first repair then makes room for a block.
//
// A rack or switch that fails takes down the positions that it served at the start, wherever they
// have moved since, and none of its free nodes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <span>
#include <vector>

namespace goodputsim::sim {

struct RackMap {
  int block_nodes = 1;
  std::vector<int32_t> positions;          // Block by block. The last may be short.
  std::vector<int32_t> block_of_position;  // The inverse.
  std::vector<int32_t> rack_of_block;
  std::vector<int32_t> free_nodes;  // By rack.

  std::span<const int32_t> PositionsOf(int block) const {
    const auto rest = std::span(positions).subspan(static_cast<size_t>(block) * block_nodes);
    return rest.first(std::min<size_t>(rest.size(), block_nodes));
  }
};

class RackSpares {
 public:
  // The map must outlive it.
  explicit RackSpares(const RackMap& map);

  int RackOf(int position) const { return rack_of_block_[map_->block_of_position[position]]; }
  std::span<const int32_t> BlockOf(int position) const {
    return map_->PositionsOf(map_->block_of_position[position]);
  }
  bool CanReplace(int position) const { return free_[RackOf(position)] > 0 || !roomy_.empty(); }
  void Return(int rack) { AddFree(rack, 1); }

  // Takes a free node of its rack for an empty position, if there is one.
  bool FillFromRack(int position);
  // Moves the position's block, of which `empty` positions have no node, if a rack has room.
  bool MoveBlock(int position, int empty);
  // The blocks of two positions take each other's nodes.
  void SwapBlocks(int position, int other);

  int64_t moves() const { return moves_; }

 private:
  void AddFree(int rack, int nodes);

  const RackMap* map_;
  std::vector<int32_t> rack_of_block_;
  std::vector<int32_t> free_;
  std::set<int> roomy_;  // The racks that could take a block.
  int64_t moves_ = 0;
};

}  // namespace goodputsim::sim
