#include "sim/fleet/policy.h"

namespace goodputsim::sim {

const SchedulingPolicy* FindSchedulingPolicy(absl::string_view name) {
  for (const auto* policy : {&kFifo, &kShortestFirst, &kBestEffort, &kEasy, &kConservative}) {
    if (policy->name == name) return policy;
  }
  return nullptr;
}

}  // namespace goodputsim::sim
