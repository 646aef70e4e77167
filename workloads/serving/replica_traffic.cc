#include "workloads/serving/replica_traffic.h"

#include <algorithm>
#include <cmath>

#include "sim/base/status.h"
#include "workloads/serving/layer_shapes.h"

namespace goodputsim::workloads {
namespace {

int DomainChanges(const topology::Cluster& cluster, std::span<const AcceleratorId> members) {
  int changes = 0;
  for (size_t i = 1; i < members.size(); ++i)
    changes += cluster.ScaleUpDomain(members[i]) != cluster.ScaleUpDomain(members[i - 1]) ? 1 : 0;
  return changes;
}

// Adds the times of one group.
absl::Status AddTimes(sim::Collective collective, double most_bytes, const Network& network,
                      std::span<const AcceleratorId> members, TransferCurve& curve) {
  const double doublings = std::ceil(std::log2(most_bytes / TransferCurve::kSmallestBytes));
  curve.seconds.resize(static_cast<size_t>(std::max(1.0, doublings)) + 1);
  curve.in_domain = curve.in_domain && DomainChanges(network.cluster, members) == 0;
  TransferTimer timer(network, members);
  double least_s = 0;
  for (size_t i = 0; i < curve.seconds.size(); ++i) {
    const Bytes size = Bytes::Round(std::ldexp(TransferCurve::kSmallestBytes, static_cast<int>(i)));
    ASSIGN_OR_RETURN(const Duration time, timer.Time({collective, size}));
    curve.seconds[i] += least_s = std::max(least_s, time.seconds());
  }
  return absl::OkStatus();
}

// Of the runs of `size` members, the one that spans the most scale-up domains.
std::span<const AcceleratorId> WidestGroup(const topology::Cluster& cluster,
                                           std::span<const AcceleratorId> members, size_t size) {
  std::span<const AcceleratorId> widest = members.first(size);
  for (size_t first = size; first < members.size(); first += size) {
    if (DomainChanges(cluster, members.subspan(first, size)) > DomainChanges(cluster, widest))
      widest = members.subspan(first, size);
  }
  return widest;
}

}  // namespace

double TransferCurve::SecondsFor(double bytes) const {
  if (seconds.empty() || bytes <= kSmallestBytes) return 0;
  const int below =
      std::min(std::ilogb(bytes / kSmallestBytes), static_cast<int>(seconds.size()) - 2);
  const double part = bytes / std::ldexp(kSmallestBytes, below) - 1;
  return std::lerp(seconds[below], seconds[below + 1], part) - seconds[0];
}

absl::StatusOr<ReplicaTraffic> TimeReplicaTraffic(const Deployment& deployment,
                                                  const Network& network,
                                                  std::span<const AcceleratorId> members) {
  const ServingLayout& layout = deployment.layout;
  const topology::Cluster& cluster = network.cluster;
  const double stream_bytes =
      kActivationBytes * deployment.model.hidden * deployment.rules.max_batch_tokens;
  ReplicaTraffic traffic;
  if (layout.tensor > 1) {
    RETURN_IF_ERROR(AddTimes(sim::Collective::kAllReduce, stream_bytes, network,
                             WidestGroup(cluster, members, layout.tensor), traffic.all_reduce));
  }
  if (layout.attention_ranks() > 1) {
    RETURN_IF_ERROR(AddTimes(sim::Collective::kAllToAll, stream_bytes * deployment.model.top_k,
                             network, WidestGroup(cluster, members, layout.stage_size()),
                             traffic.all_to_all));
  }
  for (size_t next = layout.stage_size(); next < members.size(); next += layout.stage_size()) {
    const std::array pair = {members[next - layout.stage_size()], members[next]};
    RETURN_IF_ERROR(
        AddTimes(sim::Collective::kSendRecv, stream_bytes, network, pair, traffic.handoffs));
  }
  return traffic;
}

}  // namespace goodputsim::workloads
