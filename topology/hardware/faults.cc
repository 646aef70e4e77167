#include "topology/hardware/faults.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "sim/base/status.h"
#include "topology/hardware/names.h"

namespace goodputsim::topology {
namespace {

// Adds, for each fault on a switch, the cables that end on it.
void AddSwitchCables(const Wiring& wiring, const std::vector<std::vector<int>>& faults_by_switch,
                     std::vector<Removal>& targets) {
  for (int nic = 0; nic < std::ssize(wiring.nic_cables); ++nic) {
    for (const int fault : faults_by_switch[wiring.nic_cables[nic].leaf]) {
      targets[fault].nics.push_back(nic);
    }
  }
  for (int cable = 0; cable < std::ssize(wiring.cables); ++cable) {
    for (const int end : {wiring.cables[cable].a, wiring.cables[cable].b}) {
      for (const int fault : faults_by_switch[end]) targets[fault].cables.push_back(cable);
    }
  }
}

// Each fault with all that it touches.
absl::StatusOr<std::vector<Removal>> FindTargets(const ClusterSpec& spec, const Wiring& wiring,
                                                 const ScaleUpNetwork& scale_up) {
  const NameIndex names(spec, wiring);
  std::vector<Removal> targets;
  std::vector<std::vector<int>> faults_by_switch(wiring.switches.size());
  for (const Fault& fault : spec.switch_faults) {
    Removal& target = targets.emplace_back(Removal{fault});
    const absl::StatusOr<int> found = names.FindSwitch(fault.name);
    const std::optional<int> domain = NumberAfter(kScaleUpSwitchPrefix, fault.name);
    if (found.ok()) {
      faults_by_switch[*found].push_back(static_cast<int>(targets.size()) - 1);
    } else if (domain && *domain < scale_up.switches()) {
      target.accelerators.resize(scale_up.starts[*domain + 1] - scale_up.starts[*domain]);
      std::iota(target.accelerators.begin(), target.accelerators.end(), scale_up.starts[*domain]);
    } else {
      return BadInput(fault.key, found.status().message(), " Scale-up switches are ",
                      kScaleUpSwitchPrefix, "0 to ", kScaleUpSwitchPrefix, scale_up.switches() - 1,
                      ".");
    }
  }
  AddSwitchCables(wiring, faults_by_switch, targets);
  for (const Fault& fault : spec.link_faults) {
    const absl::StatusOr<NamedLinks> links = names.FindLinks(fault.name);
    if (!links.ok()) return BadInput(fault.key, links.status().message());
    Removal& target = targets.emplace_back(Removal{fault, links->cables});
    if (links->nic) target.nics = {*links->nic};
    if (links->accelerator) target.accelerators = {*links->accelerator};
  }
  return targets;
}

}  // namespace

absl::StatusOr<std::vector<Removal>> ApplyFaults(const ClusterSpec& spec, Wiring& wiring,
                                                 ScaleUpNetwork& scale_up) {
  if (spec.link_faults.empty() && spec.switch_faults.empty()) return std::vector<Removal>();
  ASSIGN_OR_RETURN(std::vector<Removal> targets, FindTargets(spec, wiring, scale_up));
  for (const Removal& target : targets) {
    const double speed = target.fault.speed;
    for (const int cable : target.cables) wiring.cables[cable].bytes_per_s *= speed;
    for (const int nic : target.nics) wiring.nic_cables[nic].bytes_per_s *= speed;
    for (const int accelerator : target.accelerators) {
      scale_up.bytes_per_s[accelerator] *= speed;
      if (speed == 0) scale_up.domains[accelerator] = scale_up.switches() + accelerator;
    }
  }
  std::erase_if(targets, [](const Removal& target) { return target.fault.speed > 0; });
  return targets;
}

}  // namespace goodputsim::topology
