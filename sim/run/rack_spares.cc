#include "sim/run/rack_spares.h"

#include <utility>

namespace goodputsim::sim {

RackSpares::RackSpares(const RackMap& map)
    : map_(&map), rack_of_block_(map.rack_of_block), free_(map.free_nodes.size()) {
  for (int rack = 0; rack < std::ssize(free_); ++rack) AddFree(rack, map.free_nodes[rack]);
}

void RackSpares::AddFree(int rack, int nodes) {
  const bool had_room = free_[rack] >= map_->block_nodes;
  free_[rack] += nodes;
  if (free_[rack] >= map_->block_nodes) {
    roomy_.insert(rack);
  } else if (had_room) {
    roomy_.erase(rack);
  }
}

bool RackSpares::FillFromRack(int position) {
  const int rack = RackOf(position);
  if (free_[rack] == 0) return false;
  AddFree(rack, -1);
  return true;
}

bool RackSpares::MoveBlock(int position, int empty) {
  if (roomy_.empty()) return false;
  const int to = *roomy_.begin();
  const int from = std::exchange(rack_of_block_[map_->block_of_position[position]], to);
  const auto nodes = static_cast<int>(BlockOf(position).size());
  AddFree(to, -nodes);
  AddFree(from, nodes - empty);
  ++moves_;
  return true;
}

void RackSpares::SwapBlocks(int position, int other) {
  std::swap(rack_of_block_[map_->block_of_position[position]],
            rack_of_block_[map_->block_of_position[other]]);
}

}  // namespace goodputsim::sim
