#include "workloads/execution/execution.h"

#include <optional>
#include <utility>
#include <vector>

#include "sim/base/status.h"
#include "sim/executor/simulate.h"
#include "sim/program/usage.h"
#include "workloads/execution/traffic_builder.h"

namespace goodputsim::workloads {
namespace {

absl::Status RouteGroups(const sim::Workload& workload, const sim::Usage& usage,
                         std::span<const AcceleratorId> placement, const ProgressCallback& progress,
                         TrafficBuilder& builder) {
  constexpr size_t kMembersPerReport = 1 << 18;
  size_t unreported = 0;
  std::vector<AcceleratorId> accelerators;
  std::vector<double> loads;
  for (size_t g = 0; g < workload.group_count(); ++g) {
    accelerators.clear();
    loads.clear();
    for (const sim::Member& member : workload.MembersOf(g)) {
      accelerators.push_back(placement[Index(member.rank)]);
      loads.push_back(workload.ranks[Index(member.rank)].load);
    }
    RETURN_IF_ERROR(
        builder.AddGroup({accelerators, loads, workload.transfers, PostsOf(workload, usage, g)}));
    unreported += accelerators.size();
    if (progress && unreported >= kMembersPerReport) {
      unreported = 0;
      progress("Routing", static_cast<double>(workload.group_begin[g]) /
                              static_cast<double>(workload.members.size()));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RoutedTraffic> RouteTraffic(const sim::Workload& workload, const Network& network,
                                           std::span<const AcceleratorId> placement,
                                           const ExecutionOptions& options) {
  GOODPUT_CHECK(placement.size() >= workload.ranks.size());
  ASSIGN_OR_RETURN(sim::Usage usage, sim::CountUsage(workload));
  std::optional<TrafficBuilder> builder;
  builder.emplace(network.cluster, network.library,
                  options.per_message ? Messages::kAll : Messages::kNone);
  RETURN_IF_ERROR(RouteGroups(workload, usage, placement, options.progress, *builder));
  if (!options.per_message && builder->wants_messages()) {
    builder.emplace(network.cluster, network.library, Messages::kOfDrifting);
    RETURN_IF_ERROR(RouteGroups(workload, usage, placement, options.progress, *builder));
  }
  for (const BackgroundFlow& flow : network.background)
    RETURN_IF_ERROR(builder->AddBackground(flow));
  RoutedTraffic routed = {std::move(usage), std::move(builder->traffic()),
                          std::move(builder->link_bytes()), builder->algorithms()};
  if (!options.watches_links && options.timeline.links.empty())
    DropUncontendedLinks(routed.traffic);
  return routed;
}

absl::StatusOr<sim::Outcome> Execute(const sim::Workload& workload, const RoutedTraffic& routed,
                                     const ExecutionOptions& options) {
  return sim::Simulate(workload, routed.usage, routed.traffic,
                       {options.fold, options.max_events, options.timeline, options.progress,
                        options.most_exact_events, options.sketch});
}

absl::StatusOr<sim::Outcome> Execute(const sim::Workload& workload, const Network& network,
                                     std::span<const AcceleratorId> placement,
                                     const ExecutionOptions& options) {
  ASSIGN_OR_RETURN(RoutedTraffic routed, RouteTraffic(workload, network, placement, options));
  ASSIGN_OR_RETURN(sim::Outcome outcome, Execute(workload, routed, options));
  outcome.link_bytes = std::move(routed.link_bytes);
  outcome.algorithms = std::move(routed.algorithms);
  return outcome;
}

TransferTimer::TransferTimer(const Network& network, std::span<const AcceleratorId> members)
    : members_(members.begin(), members.end()),
      builder_(std::make_unique<TrafficBuilder>(network.cluster, network.library)) {}

TransferTimer::~TransferTimer() = default;

absl::StatusOr<Duration> TransferTimer::Time(const sim::Transfer& transfer) {
  const std::vector<double> loads(members_.size(), 1);
  const sim::PortUsage::Posts once = {0, 1};
  RETURN_IF_ERROR(builder_->AddTransfers({members_, loads, {&transfer, 1}, {&once, 1}}));
  return builder_->traffic().transfers.back().uncontended;
}

absl::StatusOr<Duration> UncontendedTime(const sim::Transfer& transfer, const Network& network,
                                         std::span<const AcceleratorId> members) {
  return TransferTimer(network, members).Time(transfer);
}

absl::StatusOr<double> ClosedFormSeconds(const sim::Transfer& transfer, const Network& network,
                                         std::span<const AcceleratorId> members) {
  if (members.size() < 2 || transfer.size.count() <= 0) return 0.0;
  ASSIGN_OR_RETURN(const Shape shape, ShapeOf(network.cluster, members));
  return ChooseMethod(transfer, shape, network.library).closed_form_s;
}

sim::Workload SingleTransfer(const sim::Transfer& transfer, int ranks) {
  sim::Workload workload;
  workload.transfers = {transfer};
  workload.programs = {{.name = sim::NameOf(transfer.collective),
                        .ports = {{"all ranks"}},
                        .blocks = {{"", {sim::Operation::Post(0, 0), sim::Operation::Wait(0)}}},
                        .streams = {{sim::Call()}}}};
  workload.ranks.resize(ranks);
  std::vector<sim::Member> members;
  members.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) members.push_back({MakeId<RankId>(rank), 0});
  workload.AddGroup(members);
  return workload;
}

}  // namespace goodputsim::workloads
