#include "workloads/bounds/group_times.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"
#include "workloads/execution/traffic_builder.h"

namespace goodputsim::workloads {
namespace {

// A builder keeps all that it has routed, so it is replaced after this many members.
constexpr size_t kMembersPerBuilder = 1 << 17;

bool DifferOnlyInSize(sim::Transfer one, const sim::Transfer& other) {
  one.size = other.size;
  return one == other;
}

}  // namespace

GroupTimer::GroupTimer(const Network& network) : network_(network) {}
GroupTimer::~GroupTimer() = default;

GroupTimer::SoloTime GroupTimer::Route(std::span<const AcceleratorId> members,
                                       std::span<const double> loads,
                                       const sim::Transfer& transfer) {
  if (builder_ == nullptr || members_routed_ > kMembersPerBuilder) {
    builder_ = std::make_unique<TrafficBuilder>(network_.cluster, network_.library);
    members_routed_ = 0;
  }
  members_routed_ += members.size();
  const std::vector<double> even(loads.empty() ? members.size() : 0, 1);
  if (loads.empty()) loads = even;
  const sim::PortUsage::Posts once = {0, 1};
  if (!builder_->AddGroup({members, loads, {&transfer, 1}, {&once, 1}}).ok()) return {};
  return {builder_->traffic().transfers.back().uncontended.seconds(), builder_->LastTimings()};
}

size_t GroupTimes::Hash::operator()(const sim::Transfer& transfer) const {
  return absl::Hash<std::pair<int64_t, sim::Collective>>()(
      {transfer.size.count(), transfer.collective});
}

GroupTimes::GroupTimes(const Network& network, std::span<const AcceleratorId> members,
                       std::span<const double> loads, int sharers)
    : network_(network), members_(members), loads_(loads), sharers_(sharers) {
  if (members_.size() < 2) return;
  absl::StatusOr<Shape> shape = ShapeOf(network.cluster, members_);
  if (shape.ok()) shape_ = *std::move(shape);
}

GroupTimes::Known& GroupTimes::Find(const sim::Transfer& transfer) {
  const auto [entry, added] = known_.try_emplace(transfer);
  if (added && shape_ && transfer.size.count() > 0) {
    const Method method = ChooseMethod(transfer, *shape_, network_.library);
    entry->second = {
        {}, method.closed_form_s, method.overhead_s, method.algorithm, method.protocol};
  }
  return entry->second;
}

double GroupTimes::ClosedForm(const sim::Transfer& transfer) {
  return Find(transfer).closed_form_s;
}

double GroupTimes::LeastSeconds(const sim::Transfer& transfer, GroupTimer& timer) {
  Known& known = Find(transfer);
  if (known.algorithm == nullptr) return 0;
  if (!known.least_s) {
    // A send chooses its protocol by a rule of its own.
    known.least_s = transfer.collective == sim::Collective::kSend
                        ? timer.Route(members_, loads_, transfer).total_s
                        : Scaled(transfer, known, timer);
    if (sharers_ > 1) known.least_s = std::max(*known.least_s, SecondsBetweenSites(transfer));
  }
  return *known.least_s;
}

double GroupTimes::SecondsBetweenSites(const sim::Transfer& transfer) const {
  const topology::SitesSpec& sites = network_.cluster.spec().sites;
  double share = transfer.collective == sim::Collective::kSend ? 1 : 0;
  if (IsMadeOfPasses(transfer.collective))
    share = PassesOf(transfer.collective) / static_cast<double>(shape_->sites.size());
  return sharers_ * share * transfer.size.value() / sites.payload_bytes_per_s();
}

double GroupTimes::Scaled(const sim::Transfer& transfer, const Known& known, GroupTimer& timer) {
  const auto alike = std::ranges::find_if(routed_, [&](const Routed& routed) {
    return routed.known.algorithm == known.algorithm && routed.known.protocol == known.protocol &&
           DifferOnlyInSize(routed.transfer, transfer);
  });
  if (alike == routed_.end()) {
    routed_.push_back({transfer, known, timer.Route(members_, loads_, transfer)});
    return routed_.back().time.total_s;
  }
  if (alike->time.total_s == 0) return 0;
  double seconds = known.overhead_s;
  for (const PhaseTiming& phase : alike->time.phases)
    seconds += phase.Seconds(transfer.size.value());
  return seconds;
}

GroupTimes& KnownGroups::Of(std::vector<AcceleratorId> members, std::vector<double> loads,
                            int sharers) {
  auto& [key, group] = *groups_.try_emplace({std::move(members), std::move(loads), sharers}).first;
  if (!group) group.emplace(network_, std::get<0>(key), std::get<1>(key), sharers);
  return *group;
}

}  // namespace goodputsim::workloads
