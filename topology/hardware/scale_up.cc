#include "topology/hardware/scale_up.h"

#include <algorithm>
#include <vector>

#include "sim/base/status.h"

namespace goodputsim::topology {
namespace {

absl::Status CheckDomainFitsNodes(int domain, int per_node) {
  if (domain % per_node == 0 || per_node % domain == 0) return absl::OkStatus();
  int below = domain;
  int above = domain;
  while (below % per_node != 0 && per_node % below != 0) --below;
  while (above % per_node != 0 && per_node % above != 0) ++above;
  return BadInput("cluster.scale_up.domain", "a domain of ", domain,
                  " accelerators is neither whole nodes of ", per_node,
                  " nor an equal part of one. Use ", below, " or ", above, ".");
}

}  // namespace

int ScaleUpNetwork::SwitchOf(int accelerator) const {
  const auto next = std::upper_bound(starts.begin(), starts.end(), accelerator);
  return static_cast<int>(next - starts.begin()) - 1;
}

absl::StatusOr<ScaleUpNetwork> BuildScaleUp(const ClusterSpec& spec) {
  const int per_node = spec.accelerators_per_node;
  std::vector<int> blocks = spec.scale_up.blocks;
  int domain = spec.scale_up.domain;
  if (domain == 0) domain = blocks.empty() ? per_node : spec.accelerators();
  if (blocks.empty()) blocks.assign(spec.sites.count, spec.nodes_per_site());
  RETURN_IF_ERROR(CheckDomainFitsNodes(domain, per_node));

  ScaleUpNetwork network;
  network.domains.reserve(spec.accelerators());
  for (const int nodes : blocks) {
    for (int left = nodes * per_node; left > 0; left -= domain) {
      const auto index = static_cast<int32_t>(network.starts.size());
      network.starts.push_back(static_cast<int32_t>(network.domains.size()));
      network.domains.insert(network.domains.end(), std::min(left, domain), index);
    }
  }
  GOODPUT_CHECK(std::ssize(network.domains) == spec.accelerators());
  network.starts.push_back(spec.accelerators());
  network.bytes_per_s.assign(spec.accelerators(), spec.scale_up.bandwidth.bytes_per_s());
  return network;
}

}  // namespace goodputsim::topology
