#include "workloads/step/job.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

namespace goodputsim::workloads {

int JobSpec::ReplicaMultiple() const {
  const Layout& layout = strategy.layout;
  const int experts = layout.expert * layout.expert_tensor;
  const int shards = std::max(1, strategy.shard_group);
  return std::lcm(experts / std::gcd(experts, layout.tensor * layout.context),
                  shards / std::gcd(shards, layout.context));
}

int JobSpec::TileReplicas(int accelerators_per_node) const {
  const Layout& layout = strategy.layout;
  if (layout.sites > 1) return 0;
  const int stride = layout.Stride(Axis::kData);
  for (const Axis axis : {Axis::kTensor, Axis::kContext}) {
    if (layout.Degree(axis) > 1 && layout.Stride(axis) >= stride) return 0;
  }
  const int replicas =
      std::lcm(ReplicaMultiple(), accelerators_per_node / std::gcd(accelerators_per_node, stride));
  return layout.data > replicas && layout.data % replicas == 0 ? replicas : 0;
}

JobSpec JobSpec::OnReplicas(int replicas) const {
  JobSpec fewer = *this;
  const int64_t batch = int64_t{strategy.microbatches} * strategy.layout.data;
  int64_t each = (batch + replicas - 1) / replicas;
  if (strategy.schedule->bidirectional) {
    each += each % 2;
    if (fewer.input)
      fewer.input->read_s *= static_cast<double>(each * replicas) / static_cast<double>(batch);
  }
  fewer.strategy.microbatches = static_cast<int>(each);
  fewer.strategy.layout.data = replicas;
  return fewer;
}

std::vector<double> Job::SlowdownOn(const Accelerator& other) const {
  const auto peak = [](const Accelerator& accelerator) {
    return std::max(accelerator.peak(Precision::kBf16), accelerator.peak(Precision::kFp16));
  };
  return std::vector<double>(layout().pipeline, peak(spec_.accelerator) / peak(other));
}

TransferSeconds ClosedFormPrices(const Strategy& strategy, const Site& site) {
  struct Prices {
    std::vector<AcceleratorId> members;
    std::map<sim::Transfer, double> seconds;
  };
  auto known = std::make_shared<std::array<Prices, kChannelCount>>();
  return [known, &strategy, &site](Channel channel, const sim::Transfer& transfer) {
    Prices& prices = (*known)[Index(channel)];
    if (prices.members.empty()) {
      for (const int rank : RepresentativeGroup(strategy, channel)) {
        prices.members.push_back(site.placement[rank]);
      }
    }
    const auto [entry, added] = prices.seconds.try_emplace(transfer, 0);
    // A transfer that cannot run is reported when it is executed.
    if (added) {
      entry->second = ClosedFormSeconds(transfer, site.network, prices.members).value_or(0);
    }
    return entry->second;
  };
}

}  // namespace goodputsim::workloads
