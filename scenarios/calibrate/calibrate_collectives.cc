#include "scenarios/calibrate/calibrate_collectives.h"

#include <algorithm>
#include <span>

#include "absl/strings/match.h"
#include "scenarios/calibrate/library_fit.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/preset_names.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/collective.h"
#include "scenarios/simulate/comparison.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// The log's hosts are the scenario's first nodes, each with the ranks that it had, of all groups.
absl::StatusOr<std::vector<AcceleratorId>> PlaceRun(const schema::Scenario& scenario,
                                                    const topology::Cluster& cluster,
                                                    const NamedNcclRun& named) {
  const NcclRun& run = named.run;
  const int per_node = cluster.accelerators_per_node();
  std::vector<int> ranks_on_host;
  std::vector<int64_t> slots;
  for (const int host : run.host_of_rank) {
    ranks_on_host.resize(std::max<size_t>(ranks_on_host.size(), host + 1));
    slots.push_back(int64_t{host} * per_node + ranks_on_host[host]++);
  }
  const int64_t nodes =
      slots.empty() ? (run.ranks + per_node - 1) / per_node : std::ssize(ranks_on_host);
  const int widest = slots.empty() ? per_node : std::ranges::max(ranks_on_host);
  if (nodes > cluster.nodes() || widest > per_node) {
    return BadInput(widest > per_node ? "cluster.accelerators_per_node" : "cluster.nodes",
                    named.file, ":", run.line, " ran ", FormatCount(run.ranks * run.groups),
                    " ranks on ", FormatCount(nodes), " nodes, but the cluster has ",
                    FormatCount(cluster.nodes()), " nodes of ", per_node,
                    " accelerators. Describe the cluster that the log was measured on.");
  }
  ASSIGN_OR_RETURN(std::vector<AcceleratorId> placed,
                   PlaceRanks(scenario, cluster, slots.empty() ? run.ranks : nodes * per_node));
  if (slots.empty()) return placed;
  std::vector<AcceleratorId> members;
  members.reserve(slots.size());
  for (const int64_t slot : slots) members.push_back(placed[slot]);
  return members;
}

// Under NCCL_TESTS_SPLIT all groups run at once, and may share NICs and uplinks. The log has the
// mean time of all ranks.
absl::StatusOr<double> ConcurrentSeconds(const sim::Transfer& transfer, const NcclRun& run,
                                         const workloads::Network& network,
                                         std::span<const AcceleratorId> placement) {
  sim::Workload workload = workloads::SingleTransfer(transfer, static_cast<int>(placement.size()));
  workload.members.clear();
  workload.group_begin.resize(1);
  std::vector<std::vector<sim::Member>> groups(run.groups);
  for (size_t rank = 0; rank < placement.size(); ++rank) {
    groups[run.group_of_rank[rank]].push_back({MakeId<RankId>(rank), 0});
  }
  for (const std::vector<sim::Member>& group : groups) workload.AddGroup(group);
  ASSIGN_OR_RETURN(const sim::Outcome outcome,
                   workloads::Execute(workload, network, placement, {}));
  return outcome.seconds(sim::Activity::kOtherComm);
}

absl::StatusOr<TimedCollective> TimeRow(const sim::Transfer& transfer, double measured_s,
                                        const NcclRun& run, const workloads::Network& network,
                                        std::span<const AcceleratorId> placement) {
  if (run.groups == 1) return TimeOnNetwork(transfer, network, placement, measured_s);
  std::vector<AcceleratorId> first;
  for (size_t rank = 0; rank < placement.size(); ++rank) {
    if (run.group_of_rank[rank] == 0) first.push_back(placement[rank]);
  }
  ASSIGN_OR_RETURN(TimedCollective timed, TimeOnNetwork(transfer, network, first, measured_s));
  ASSIGN_OR_RETURN(const double together_s, ConcurrentSeconds(transfer, run, network, placement));
  timed.fabric_factor *= together_s / timed.simulated_s;
  timed.simulated_s = together_s;
  return timed;
}

// Simulates every row, and adds it to `rows` for the fit.
absl::StatusOr<schema::Accuracy> ScoreRuns(const schema::Scenario& scenario,
                                           const std::vector<NamedNcclRun>& runs,
                                           std::vector<TimedCollective>& rows) {
  ASSIGN_OR_RETURN(workloads::Network network, BuildNetwork(scenario));
  network.library.algorithm = nullptr;
  schema::Accuracy accuracy;
  accuracy.set_name("nccl-tests");
  accuracy.add_slices();
  std::vector<double> all;
  for (const NamedNcclRun& named : runs) {
    ASSIGN_OR_RETURN(const std::vector<AcceleratorId> members,
                     PlaceRun(scenario, network.cluster, named));
    ASSIGN_OR_RETURN(const sim::Collective collective, ParseOperation(named.run.op));
    const std::string series =
        absl::StrCat(named.file.substr(named.file.rfind('/') + 1), ": ", named.run.op, " on ",
                     named.run.groups > 1 ? FormatCount(named.run.groups) + " groups of " : "",
                     FormatCount(named.run.ranks), " ranks");
    std::vector<double> errors;
    for (const NcclRun::Row& row : named.run.rows) {
      ASSIGN_OR_RETURN(const TimedCollective timed,
                       TimeRow({collective, row.size}, row.time_s, named.run, network, members));
      rows.push_back(timed);
      schema::Accuracy::Point& point = *accuracy.add_points();
      point.set_id(absl::StrCat(row.size.count(), " B"));
      point.set_series(series);
      point.set_predicted_s(timed.simulated_s);
      point.set_measured_s(row.time_s);
      errors.push_back(timed.simulated_s / row.time_s - 1);
    }
    *accuracy.add_slices() = SummariseErrors("run", series, errors);
    all.insert(all.end(), errors.begin(), errors.end());
  }
  *accuracy.mutable_slices(0) = SummariseErrors("all", "all rows", all);
  return accuracy;
}

// Returns false, with a warning, if a run names another accelerator than this preset.
bool RanOn(const std::string& preset, const std::vector<NamedNcclRun>& runs, Warnings& warnings) {
  if (FindInCatalog("accelerator", preset) == nullptr) return true;
  for (const auto& [file, run] : runs) {
    if (run.accelerator.empty() ||
        (NamesModelOf(run.accelerator, preset) &&
         NamesModelOf(run.accelerator, "pcie") == absl::EndsWith(preset, "pcie"))) {
      continue;
    }
    warnings.push_back(absl::StrCat(file, ":", run.line, " ran on ", Excerpt(run.accelerator),
                                    ", but the scenario has ", preset,
                                    ". Check cluster.accelerator."));
    return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<CollectiveCalibration> CalibrateCollectives(const schema::Scenario& scenario,
                                                           const std::vector<NamedNcclRun>& runs,
                                                           Warnings& warnings) {
  if (!Is(scenario.cluster().collective_library().kind(), LibraryKind::kNccl)) {
    return BadInput("cluster.collective_library",
                    "the ideal library has no costs to fit. Use nccl.");
  }
  schema::Scenario fitted = scenario;
  RETURN_IF_ERROR(ResolveLibrary(*fitted.mutable_cluster()));
  CollectiveCalibration calibration;
  calibration.before = fitted.cluster().collective_library();
  calibration.errors.set_name("collectives");
  std::vector<TimedCollective> rows;
  ASSIGN_OR_RETURN(*calibration.errors.mutable_before(), ScoreRuns(fitted, runs, rows));

  // An even sample bounds the time of the fit; the errors are still those of all rows.
  constexpr size_t kMostRows = 500;
  std::vector<TimedCollective> sample;
  const size_t count = std::min(rows.size(), kMostRows);
  for (size_t r = 0; r < count; ++r) sample.push_back(rows[r * rows.size() / count]);
  // A ring's rounds put a knee in its curve, which the fit cannot trade for set-up time step by
  // step. So it also starts from cheap rounds, and takes that if it is much better.
  constexpr double kMuchBetter = 2.0 / 3;
  for (const double round_factor : {1.0, 0.25}) {
    workloads::CollectiveLibrary start = ToLibrary(calibration.before);
    for (workloads::ProtocolCosts& costs : start.protocols) costs.network_round_s *= round_factor;
    schema::CollectiveLibrary& after = *fitted.mutable_cluster()->mutable_collective_library();
    after = ToSection(FitLibraries({start}, sample, /*small_weight=*/1).front());
    ASSIGN_OR_RETURN(const schema::Accuracy errors, ScoreRuns(fitted, runs, rows));
    if (calibration.errors.has_after() &&
        errors.slices(0).p90_error() >=
            kMuchBetter * calibration.errors.after().slices(0).p90_error())
      continue;
    calibration.after = after;
    *calibration.errors.mutable_after() = errors;
  }

  if (const schema::Accelerator& part = scenario.cluster().accelerator();
      RanOn(part.name(), runs, warnings) && part.has_unvalidated()) {
    calibration.after.set_measured_on(part.name());
  }
  const auto crosses = [](const TimedCollective& row) { return row.shape.island_count() > 1; };
  if (std::ranges::none_of(rows, crosses) && scenario.cluster().nodes() > 1) {
    warnings.emplace_back(
        "No run leaves one scale-up domain, so the costs between nodes are not calibrated.");
  }
  if (std::ranges::all_of(rows, crosses) && scenario.cluster().scale_up().domain() != 1) {
    warnings.emplace_back(
        "No run stays in one scale-up domain, so the costs within a node are not calibrated.");
  }
  constexpr double kSuspectDrop = 0.6;
  if (calibration.after.simple().network_efficiency() <
      kSuspectDrop * calibration.before.simple().network_efficiency()) {
    warnings.push_back(absl::StrCat(
        "The runs reach only ", FormatPercent(calibration.after.simple().network_efficiency()),
        " of the NICs' bandwidth. Check cluster.nic.count and cluster.nic.bandwidth."));
  }
  if (calibration.errors.after().slices(0).median_error() > 0.15) {
    warnings.emplace_back(
        "The fit is poor. Check that all runs come from one cluster, and that the scenario "
        "describes it.");
  }
  return calibration;
}

}  // namespace goodputsim::scenarios
