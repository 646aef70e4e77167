#include "scenarios/simulate/site_power.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/power_limit.h"
#include "scenarios/simulate/cost.h"
#include "scenarios/simulate/cost_format.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "workloads/step/busy_shares.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kSiteKey[] = "cluster.site_power_limit";
constexpr int64_t kMostNodesAtSite = int64_t{1} << 22;
constexpr int kSlicesOfStep = 120;
// About a second. Only the plain executor records.
constexpr double kMostEventsForSwing = 1e7;

struct SizedCluster {
  schema::Cluster resolved;
  double peak_w = 0;
};

// With no `nodes`, at the scenario's own size.
absl::StatusOr<SizedCluster> AtSize(const schema::Scenario& scenario,
                                    std::optional<int64_t> nodes) {
  schema::Scenario probe;
  *probe.mutable_cluster() = scenario.cluster();
  *probe.mutable_cost() = scenario.cost();
  *probe.mutable_recovery() = scenario.recovery();
  probe.mutable_cluster()->clear_placement();
  if (nodes) probe.mutable_cluster()->set_nodes(*nodes);
  Warnings unheard;
  ASSIGN_OR_RETURN(const topology::Cluster cluster, ResolveCluster(probe, unheard));
  ResolveCost(probe);
  return SizedCluster{probe.cluster(), CostOf(probe, cluster, {}).peak_power_w()};
}

absl::StatusOr<int64_t> MostNodesFed(const schema::Scenario& scenario, int64_t too_many) {
  const double limit_w = scenario.cluster().site_power_limit();
  // A fabric with a given number of tiers has a least size.
  int64_t fed = 1;
  absl::StatusOr<SizedCluster> least = AtSize(scenario, fed);
  for (int64_t nodes = 2; !least.ok() && nodes < too_many; nodes *= 2) {
    if (auto sized = AtSize(scenario, nodes); sized.ok()) {
      least = std::move(sized);
      fed = nodes;
    }
  }
  RETURN_IF_ERROR(least.status());
  if (least->peak_w > limit_w) {
    return BadInput(kSiteKey, fed == 1 ? "one node" : FormatCount(fed) + " nodes",
                    scenario.recovery().spare_nodes() > 0 ? " and the spares" : "", " would draw ",
                    FormatPower(least->peak_w), ". Raise the limit.");
  }
  while (too_many - fed > 1) {
    const int64_t nodes = std::min(2 * fed, (fed + too_many) / 2);
    const absl::StatusOr<SizedCluster> sized = AtSize(scenario, nodes);
    (sized.ok() && sized->peak_w <= limit_w ? fed : too_many) = nodes;
  }
  const int64_t domain_nodes =
      least->resolved.scale_up().domain() / least->resolved.accelerators_per_node();
  return domain_nodes > 1 && fed > domain_nodes ? fed - fed % domain_nodes : fed;
}

}  // namespace

absl::Status FitClusterToSite(schema::Scenario& scenario, Warnings& warnings) {
  schema::Cluster& cluster = *scenario.mutable_cluster();
  if (!cluster.has_site_power_limit()) return absl::OkStatus();
  const bool fixed = FixesNodeCount(cluster.fabric());
  if (cluster.size_case() == schema::Cluster::SIZE_NOT_SET && !fixed) {
    ASSIGN_OR_RETURN(const int64_t nodes, MostNodesFed(scenario, kMostNodesAtSite));
    cluster.set_accelerators(nodes * AtSize(scenario, nodes)->resolved.accelerators_per_node());
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const SizedCluster given, AtSize(scenario, std::nullopt));
  if (given.peak_w <= cluster.site_power_limit()) return absl::OkStatus();
  if (fixed) {
    return BadInput(kSiteKey, "the cluster would draw ", FormatPower(given.peak_w),
                    ", and its fabric fixes the number of nodes. Raise the limit, or lower ",
                    "cluster.power_limit.");
  }
  cluster.set_accelerators_per_node(given.resolved.accelerators_per_node());
  ASSIGN_OR_RETURN(const int64_t nodes, MostNodesFed(scenario, given.resolved.nodes()));
  cluster.set_nodes(nodes);
  warnings.push_back(
      absl::StrCat("Only ", FormatCount(nodes), " of ", FormatCount(given.resolved.nodes()),
                   " nodes can run within the site's ", FormatPower(cluster.site_power_limit()),
                   ", since all would draw ", FormatPower(given.peak_w),
                   ". The others are left out of the cluster and its price."));
  return absl::OkStatus();
}

std::optional<schema::PowerSwing> SwingOf(const schema::Scenario& resolved,
                                          const SimulatedStep& step, const sim::Outcome& recorded) {
  const std::vector<double> shares = workloads::BusyShares(recorded, kSlicesOfStep);
  if (shares.empty()) return std::nullopt;
  const auto watts_at = [&](double share) {
    const Activity second = {
        .ranks = step.ranks, .wall_s = 1, .stepping_s = 1, .computing_s = share};
    return CostOf(resolved, step.prepared.cluster(), second).mean_power_w();
  };
  const double waiting_w = watts_at(0);
  const double computing_w = watts_at(1);
  schema::PowerSwing swing;
  for (const double share : shares) swing.add_trace_w(std::lerp(waiting_w, computing_w, share));
  const auto& trace = swing.trace_w();
  swing.set_low_w(std::ranges::min(trace));
  swing.set_high_w(std::ranges::max(trace));
  swing.set_mean_w(std::accumulate(trace.begin(), trace.end(), 0.0) / kSlicesOfStep);
  if (swing.high_w() > 0) swing.set_fraction(1 - swing.low_w() / swing.high_w());
  swing.set_slice_s(recorded.time.seconds() / kSlicesOfStep);
  return swing;
}

std::optional<schema::PowerResult> DescribePower(const schema::Scenario& resolved,
                                                 const SimulatedStep& step, const Options& options,
                                                 Warnings& warnings) {
  const schema::Cluster& cluster = resolved.cluster();
  if (!cluster.has_power_limit() && !cluster.has_site_power_limit()) return std::nullopt;
  const CappedAccelerator capped = UnderPowerLimit(cluster, cluster.accelerator());
  schema::PowerResult power;
  power.set_accelerator_w(capped.busy_w);
  power.set_kernel_speed(capped.speed);
  power.set_curve(capped.curve);
  if (cluster.has_site_power_limit()) power.set_site_limit_w(cluster.site_power_limit());
  power.set_accelerators(AcceleratorCount(cluster));
  if (step.prepared.job().opaque() || !options.traces_power) return power;

  workloads::ExecutionOptions execution = ExecutionOf(options);
  execution.max_events = kMostEventsForSwing;
  const absl::StatusOr<sim::Outcome> recorded = step.prepared.RecordEachProgram(execution);
  if (const auto swing = recorded.ok() ? SwingOf(resolved, step, *recorded) : std::nullopt) {
    *power.mutable_swing() = *swing;
    warnings.emplace_back(
        "The swing of power is unvalidated: an accelerator is taken to draw its limit while it "
        "computes, and cost.power.accelerator_idle otherwise.");
  }
  return power;
}

}  // namespace goodputsim::scenarios
