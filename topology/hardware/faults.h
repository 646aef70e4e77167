// Slows or removes the links and switches that a ClusterSpec names. Faults on one part multiply.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "topology/hardware/scale_up.h"
#include "topology/hardware/spec.h"
#include "topology/hardware/wiring.h"

namespace goodputsim::topology {

// The scale-up switch of domain 3 is "scale-up3".
inline constexpr char kScaleUpSwitchPrefix[] = "scale-up";

// A fault that removed something, kept to name the cut in a partition.
struct Removal {
  Fault fault;
  std::vector<int> cables = {};
  std::vector<int> nics = {};
  std::vector<int> accelerators = {};
};

absl::StatusOr<std::vector<Removal>> ApplyFaults(const ClusterSpec& spec, Wiring& wiring,
                                                 ScaleUpNetwork& scale_up);

}  // namespace goodputsim::topology
