#include "workloads/serving/kv_fabric.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "sim/base/status.h"
#include "workloads/serving/layer_shapes.h"
#include "workloads/serving/replica_memory.h"

namespace goodputsim::workloads {
namespace {

// Sums the routes of several pairs of accelerators.
class PathBuilder {
 public:
  explicit PathBuilder(const topology::Cluster& cluster) : cluster_(cluster) {}

  absl::Status Add(AcceleratorId from, AcceleratorId to, double weight) {
    std::vector<sim::LinkShare> shares;
    ASSIGN_OR_RETURN(const Duration latency, cluster_.Route(from, to, 0, weight, shares));
    for (const sim::LinkShare& share : shares) weights_[share.link] += share.weight;
    path_.latency_s = std::max(path_.latency_s, latency.seconds());
    if (cluster_.ScaleUpDomain(from) != cluster_.ScaleUpDomain(to)) {
      const bool between_sites = cluster_.SiteOf(from) != cluster_.SiteOf(to);
      path_.max_rate =
          std::min(path_.max_rate, cluster_.WindowRate(between_sites, latency).Scaled(1 / weight));
    }
    return absl::OkStatus();
  }
  sim::KvPath Finish() && {
    for (const auto& [link, weight] : weights_) {
      if (weight > 0) path_.shares.push_back({link, weight});
    }
    return std::move(path_);
  }

 private:
  const topology::Cluster& cluster_;
  std::map<LinkId, double> weights_;
  sim::KvPath path_;
};

struct CommonPart {
  int sender;
  int receiver;
  double share;
};

// Of equal parts of one whole: 2 senders and 3 receivers have 1/3, 1/6, 1/6 and 1/3 in common.
std::vector<CommonPart> CommonPartsOf(int senders, int receivers) {
  std::vector<CommonPart> parts;
  for (int from = 0, at = 0, to = 0; from < senders;) {
    const int end = std::min((from + 1) * receivers, (to + 1) * senders);
    parts.push_back({from, to, static_cast<double>(end - at) / (senders * receivers)});
    at = end;
    if (end == (from + 1) * receivers) ++from;
    if (end == (to + 1) * senders) ++to;
  }
  return parts;
}

}  // namespace

absl::StatusOr<sim::KvFabric> MakeKvFabric(const Deployment& decode, const ServingLayout& prefill,
                                           const Network& network,
                                           std::vector<std::vector<AcceleratorId>> members) {
  const topology::Cluster& cluster = network.cluster;
  const ServingLayout layout = decode.layout;
  const KvBytes bytes = KvBytesOf(decode, layout.tensor);
  sim::KvFabric fabric = {.links = std::make_shared<sim::FlowSystem>(
                              cluster.links(), std::make_shared<topology::Cluster>(cluster)),
                          .find_path = nullptr,
                          .other_traffic = {},
                          .bytes_per_token = bytes.per_token * layout.tensor,
                          .window = AttentionWindow(decode.model),
                          .window_bytes_per_token = bytes.per_window_token * layout.tensor,
                          .state_bytes = bytes.state * layout.tensor};
  for (const BackgroundFlow& flow : network.background) {
    PathBuilder builder(cluster);
    RETURN_IF_ERROR(builder.Add(flow.from, flow.to, 1));
    sim::KvPath& path = fabric.other_traffic.emplace_back(std::move(builder).Finish());
    path.max_rate = std::min(path.max_rate, flow.max_rate);
  }
  fabric.find_path = [=, members = std::move(members)](
                         int32_t sender, int32_t sender_rank, int32_t receiver,
                         int32_t rank) -> absl::StatusOr<sim::KvPath> {
    PathBuilder builder(cluster);
    for (const CommonPart& stages : CommonPartsOf(prefill.pipeline, layout.pipeline)) {
      const int from = stages.sender * prefill.stage_size() + sender_rank * prefill.tensor;
      const int to = stages.receiver * layout.stage_size() + rank * layout.tensor;
      for (const CommonPart& heads : CommonPartsOf(prefill.tensor, layout.tensor)) {
        RETURN_IF_ERROR(builder.Add(members[sender][from + heads.sender],
                                    members[receiver][to + heads.receiver],
                                    stages.share * heads.share));
      }
    }
    return std::move(builder).Finish();
  };
  return fabric;
}

}  // namespace goodputsim::workloads
