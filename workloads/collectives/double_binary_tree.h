// Two binary trees over the same nodes, such that a node inside one is a leaf of the other
// (Sanders, Speck and Traeff, 2009). With half the data in each, every node sends and receives
// alike.
#pragma once

#include <vector>

#include "workloads/collectives/pattern.h"

namespace goodputsim::workloads {

// Tree 0 or 1 over `count` nodes, numbered as in NCCL. Each `member` is a node's number.
std::vector<TreeNode> BinaryTree(int count, int which);

// What the busiest of `count` nodes sends to reduce and then broadcast a buffer of size 1.
constexpr double DoubleTreeLoad(int count) { return count < 4 ? count / 2.0 : 2; }

}  // namespace goodputsim::workloads
