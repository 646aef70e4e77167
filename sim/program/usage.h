// What programs do in all, counted without running them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/program/program.h"

namespace goodputsim::sim {

struct PortUsage {
  struct Posts {
    int32_t transfer;  // Canonical.
    double count;
  };
  std::vector<Posts> posts;  // Sorted by transfer.
  int32_t most_left = 0;     // The largest `leave` of a wait.
};

struct ProgramUsage {
  std::vector<PortUsage> ports;
  double operations = 0;
};

struct Usage {
  // For each of Workload::transfers, the first one with the same value.
  std::vector<int32_t> canonical_transfer;
  std::vector<ProgramUsage> programs;
};

// Fails if an index is out of range, or if two streams share a port or one side of a semaphore.
absl::StatusOr<Usage> CountUsage(const Workload& workload);

// What a group's senders post. They all post the same, or the executor reports that they do not.
std::span<const PortUsage::Posts> PostsOf(const Workload& workload, const Usage& usage,
                                          size_t group);

}  // namespace goodputsim::sim
