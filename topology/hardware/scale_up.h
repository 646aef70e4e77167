// The scale-up network: which accelerators share a switch, and how fast each one's link to it is.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "topology/hardware/spec.h"

namespace goodputsim::topology {

struct ScaleUpNetwork {
  // Switch s has the accelerators from starts[s] up to starts[s + 1].
  std::vector<int32_t> starts;
  // By accelerator. Its switch, until a fault leaves it in a domain of its own.
  std::vector<int32_t> domains;
  std::vector<double> bytes_per_s;

  int switches() const { return static_cast<int>(starts.size()) - 1; }
  int SwitchOf(int accelerator) const;
};

absl::StatusOr<ScaleUpNetwork> BuildScaleUp(const ClusterSpec& spec);

}  // namespace goodputsim::topology
