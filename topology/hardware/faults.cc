#include "topology/hardware/faults.h"

#include <algorithm>
#include <numeric>

#include "sim/base/status.h"

namespace goodputsim::topology {
namespace {

// Adds, for each fault on a switch, the cables that end on it.
void AddSwitchCables(const Wiring& wiring, std::vector<Fault>& faults) {
  if (std::ranges::all_of(faults, [](const Fault& fault) { return fault.switches.empty(); }))
    return;
  std::vector<std::vector<Fault*>> faults_by_switch(wiring.switches.size());
  for (Fault& fault : faults) {
    for (const int index : fault.switches) faults_by_switch[index].push_back(&fault);
  }
  for (int nic = 0; nic < std::ssize(wiring.nic_cables); ++nic) {
    for (Fault* fault : faults_by_switch[wiring.nic_cables[nic].leaf]) fault->nics.push_back(nic);
  }
  for (int cable = 0; cable < std::ssize(wiring.cables); ++cable) {
    for (const int end : {wiring.cables[cable].a, wiring.cables[cable].b}) {
      for (Fault* fault : faults_by_switch[end]) fault->cables.push_back(cable);
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<Fault>> FindFaults(const ClusterSpec& spec, const NameIndex& names,
                                              const ScaleUpNetwork& scale_up) {
  std::vector<Fault> faults;
  for (const auto& [name, speed, key] : spec.switch_faults) {
    Fault& fault = faults.emplace_back(Fault{.speed = speed, .name = name, .key = key});
    const absl::StatusOr<int> found = names.FindSwitch(name);
    const std::optional<int> domain = NumberAfter(kScaleUpSwitchPrefix, name);
    if (found.ok()) {
      fault.switches = {*found};
    } else if (domain && *domain < scale_up.switches()) {
      fault.accelerators.resize(scale_up.starts[*domain + 1] - scale_up.starts[*domain]);
      std::iota(fault.accelerators.begin(), fault.accelerators.end(), scale_up.starts[*domain]);
    } else {
      return BadInput(key, found.status().message(), " Scale-up switches are ",
                      kScaleUpSwitchPrefix, "0 to ", kScaleUpSwitchPrefix, scale_up.switches() - 1,
                      ".");
    }
  }
  for (const auto& [name, speed, key] : spec.link_faults) {
    const absl::StatusOr<NamedLinks> links = names.FindLinks(name);
    if (!links.ok()) return BadInput(key, links.status().message());
    Fault& fault = faults.emplace_back(
        Fault{.speed = speed, .cables = links->cables, .name = name, .key = key});
    if (links->nic) fault.nics = {*links->nic};
    if (links->accelerator) fault.accelerators = {*links->accelerator};
  }
  return faults;
}

std::vector<Fault> ApplyFaults(std::vector<Fault> faults, Wiring& wiring,
                               ScaleUpNetwork& scale_up) {
  AddSwitchCables(wiring, faults);
  for (const Fault& fault : faults) {
    for (const int cable : fault.cables) wiring.cables[cable].bytes_per_s *= fault.speed;
    for (const int nic : fault.nics) wiring.nic_cables[nic].bytes_per_s *= fault.speed;
    for (const int accelerator : fault.accelerators) {
      scale_up.bytes_per_s[accelerator] *= fault.speed;
      if (fault.speed == 0) scale_up.domains[accelerator] = scale_up.switches() + accelerator;
    }
  }
  std::erase_if(faults, [](const Fault& fault) { return fault.speed > 0; });
  return faults;
}

}  // namespace goodputsim::topology
