#include "scenarios/simulate/step/shared_fabric.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/simulate/cluster/congestion.h"
#include "scenarios/simulate/cluster/other_traffic.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

using Purpose = workloads::BackgroundFlow::Purpose;

std::vector<int> NodesHolding(const topology::Cluster& cluster,
                              std::span<const AcceleratorId> placement) {
  std::vector<int> nodes;
  for (const AcceleratorId place : placement) {
    const int node = static_cast<int>(place) / cluster.accelerators_per_node();
    if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
  }
  return nodes;
}

// "data, 128 ranks from rank 3" or "activations out, rank 3 to 1,027".
std::string NameOfGroup(const sim::Workload& workload, int group) {
  const std::span<const sim::Member> members = workload.MembersOf(group);
  const auto rank = [](sim::Member member) {
    return FormatCount(static_cast<int64_t>(member.rank));
  };
  const std::string& port = workload.PortOf(members.front()).name;
  if (members.size() == 2)
    return absl::StrCat(port, ", ranks ", rank(members[0]), " and ", rank(members[1]));
  return absl::StrCat(port, ", ", FormatCount(std::ssize(members)), " ranks from rank ",
                      rank(members[0]));
}

void DescribeCongestionOf(const workloads::PreparedStep& step, const sim::Outcome& outcome,
                          schema::NetworkResult& result) {
  DescribeCongestion(
      step.network(), outcome, [&](int group) { return NameOfGroup(step.executed(), group); },
      result);
}

// Whether transfers lose much to one another, and cables between switches can be the cause.
bool IsContended(const workloads::PreparedStep& step, const workloads::StepTimes& times) {
  constexpr double kShareOfStep = 0.05;
  constexpr double kShareOfTransfers = 0.25;
  const double lost_s = times.transfer_s - times.uncontended_transfer_s;
  if (lost_s < kShareOfStep * times.time_s ||
      lost_s <= kShareOfTransfers * times.uncontended_transfer_s)
    return false;
  const std::span<const sim::Link> links = step.cluster().links();
  for (size_t l = 0; l < links.size(); ++l) {
    if (links[l].can_bind && links[l].leaves_switch && links[l].enters_switch &&
        step.link_bytes()[l] > 0)
      return true;
  }
  return false;
}

}  // namespace

absl::Status AddInputTraffic(const schema::Scenario& resolved, const workloads::Job& job,
                             std::span<const AcceleratorId> placement,
                             workloads::Network& network) {
  ASSIGN_OR_RETURN(const std::vector<int> storage, StorageNodesOf(resolved, network.cluster));
  if (storage.empty() || !job.spec().input) return absl::OkStatus();
  const double read_s = job.spec().input->read_s;
  const auto estimate = job.Estimate({network, placement});
  const double step_s = std::max(read_s, estimate ? estimate->law.time_s() : 0);
  const auto flows =
      FlowsBetween(network.cluster, storage, NodesHolding(network.cluster, placement),
                   {{},
                    {},
                    Bandwidth(resolved.job().input().bandwidth() * read_s / step_s),
                    false,
                    Purpose::kInput});
  network.background.insert(network.background.end(), flows.begin(), flows.end());
  return absl::OkStatus();
}

absl::Status DescribeCongestion(const schema::Scenario& resolved,
                                const workloads::StepSamples& samples, const Options& options,
                                SimulatedStep& step) {
  const workloads::PreparedStep& usual = step.prepared;
  DescribeCongestionOf(usual, step.outcome, step.traffic);
  const bool contended = IsContended(usual, samples.mean);
  ASSIGN_OR_RETURN(const std::vector<int> storage, StorageNodesOf(resolved, usual.cluster()));
  if (storage.empty()) {
    WarnOfCongestionModel(usual.network(), contended, step.warnings);
    return absl::OkStatus();
  }
  const workloads::ExecutionOptions execution = ExecutionOf(options);
  const std::vector<int> own = NodesHolding(usual.cluster(), usual.site().placement);
  if (const auto both = std::ranges::find_first_of(storage, own); both != storage.end()) {
    step.warnings.push_back(absl::StrCat(
        "The job also runs on ", usual.cluster().NameOfNode(*both),
        ", whose NICs serve the storage. If that is not meant, give cluster.storage.nodes the last "
        "nodes and job.parallelism.data a number that leaves them out."));
  }
  const auto flows = FlowsBetween(usual.cluster(), own, storage,
                                  {{},
                                   {},
                                   Bandwidth(resolved.cluster().storage().write_bandwidth()),
                                   false,
                                   Purpose::kCheckpoint});
  ASSIGN_OR_RETURN(const workloads::PreparedStep writing, usual.Beside(flows, execution));
  ASSIGN_OR_RETURN(const sim::Outcome slowed, writing.Run(execution));
  Duration quiet = step.outcome.time;
  if (usual.conditions().jitter > 0) {
    ASSIGN_OR_RETURN(const sim::Outcome without_jitter, usual.Run(execution));
    quiet = without_jitter.time;
  }
  schema::NetworkResult::Writing& during = *step.traffic.mutable_during_checkpoint();
  during.set_slowdown(quiet > Duration() ? std::max(1.0, slowed.time.seconds() / quiet.seconds())
                                         : 1);
  schema::NetworkResult described;
  DescribeCongestionOf(writing, slowed, described);
  if (described.has_congestion()) *during.mutable_congestion() = described.congestion();
  WarnOfCongestionModel(writing.network(), contended, step.warnings);
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
