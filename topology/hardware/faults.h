// Slows or removes links and switches. Faults on one part multiply.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "topology/hardware/names.h"
#include "topology/hardware/scale_up.h"
#include "topology/hardware/spec.h"
#include "topology/hardware/wiring.h"

namespace goodputsim::topology {

// The scale-up switch of domain 3 is "scale-up3".
inline constexpr char kScaleUpSwitchPrefix[] = "scale-up";

// Parts, by their numbers, that keep only `speed` of their bandwidth. 0 removes them.
struct Fault {
  double speed = 0;
  std::vector<int> switches = {};
  std::vector<int> cables = {};
  std::vector<int> nics = {};
  std::vector<int> accelerators = {};  // Their links to the scale-up switch.
  // Where the user gave it, for the error that names a partition's cut.
  std::string name = "";
  std::string key = "conditions";

  friend auto operator<=>(const Fault&, const Fault&) = default;
};

// Looks up the spec's link_faults and switch_faults.
absl::StatusOr<std::vector<Fault>> FindFaults(const ClusterSpec& spec, const NameIndex& names,
                                              const ScaleUpNetwork& scale_up);

// Returns those that removed something, each with the cables of its switches.
std::vector<Fault> ApplyFaults(std::vector<Fault> faults, Wiring& wiring, ScaleUpNetwork& scale_up);

}  // namespace goodputsim::topology
