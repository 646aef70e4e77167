#include "scenarios/studies/plan/sizing.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cost.h"
#include "scenarios/simulate/site_power.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/studies/metrics.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "topology/fabrics/fabrics.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kLatestDeadline = 1e10;  // That recovery.deadline takes.
constexpr int64_t kMostAcceleratorsTried = int64_t{1} << 18;

class Sizer {
 public:
  Sizer(schema::Scenario scenario, const schema::Cluster& resolved, PlanRequest request,
        const SizeLimits& limits, const Options& options)
      : scenario_(std::move(scenario)),
        given_nodes_(resolved.nodes()),
        per_node_(resolved.accelerators_per_node()),
        request_(std::move(request)),
        limits_(limits),
        options_(options) {
    scenario_.mutable_cluster()->set_accelerators_per_node(per_node_);
    request_.deadline_s = limits.deadline_s;
    // So that the results give the chance of meeting it.
    if (limits.deadline_s) {
      scenario_.mutable_recovery()->clear_deadline_date();
      scenario_.mutable_recovery()->set_deadline(std::min(*limits.deadline_s, kLatestDeadline));
    }
  }

  absl::StatusOr<schema::PlanResult> Run() {
    ASSIGN_OR_RETURN(const int64_t most, MostNodesAllowed());
    const absl::StatusOr<int64_t> found =
        limits_.deadline_s ? FewestForDeadline(most) : FastestUpTo(most);
    request_.deadline_s.reset();
    int64_t nodes = 0;
    schema::PlanResult plan;
    if (stopped_by_) {
      ASSIGN_OR_RETURN(nodes, BestSizeSoFar());
      plan = plans_.at(nodes);
      plan.mutable_search()->set_stopped_by(NameOf(*stopped_by_));
      plan.mutable_search()->clear_gap_fraction();
      plan.add_warnings(
          "The search stopped before it had tried every size, so another may be better by any "
          "amount.");
    } else {
      ASSIGN_OR_RETURN(nodes, found);
      ASSIGN_OR_RETURN(plan, Plan(WithNodes(nodes), request_, options_));
      FallBackIfStopped(nodes, plan);
    }
    RETURN_IF_ERROR(CheckHasWinner(plan));
    plan.clear_given();
    Record(nodes, plan).set_chosen(true);
    for (auto& [count, size] : sizes_) {
      if (size.has_summary() && !size.chosen()) {
        size.set_note(limits_.deadline_s ? "More nodes than needed." : "No faster.");
      }
      *plan.add_sizes() = std::move(size);
    }
    return plan;
  }

 private:
  schema::Scenario WithNodes(int64_t nodes) const {
    schema::Scenario scenario = scenario_;
    scenario.mutable_cluster()->set_nodes(nodes);
    return scenario;
  }

  // An error that says why not, unless this size can be built within the limits.
  absl::Status CheckAllowed(int64_t nodes) const {
    schema::Scenario scenario = WithNodes(nodes);
    scenario.clear_conditions();
    Warnings warnings;
    ASSIGN_OR_RETURN(const topology::Cluster cluster, ResolveCluster(scenario, warnings));
    ResolveCost(scenario);
    const schema::CostResult cost = CostOf(scenario, cluster, {});
    const std::string these = nodes == 1 ? "one node" : FormatCount(nodes) + " nodes";
    if (limits_.max_power_w && cost.peak_power_w() > *limits_.max_power_w) {
      return BadInput("--max-power", these, " would draw ", FormatPower(cost.peak_power_w()),
                      ". Raise the limit.");
    }
    if (limits_.max_capital_dollars && cost.capital_dollars() > *limits_.max_capital_dollars) {
      return BadInput("--max-price", these, " would cost ", FormatDollars(cost.capital_dollars()),
                      ". Raise the limit.");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> MostNodesAllowed() const {
    const int64_t ceiling = std::max(given_nodes_, kMostAcceleratorsTried / per_node_);
    if (!limits_.max_power_w && !limits_.max_capital_dollars) return ceiling;
    // Not every size can be built: a fabric with a given number of tiers has a least one.
    int64_t allowed = given_nodes_;
    while (allowed > 1 && !CheckAllowed(allowed).ok()) allowed /= 2;
    RETURN_IF_ERROR(CheckAllowed(allowed));
    while (2 * allowed <= ceiling && CheckAllowed(2 * allowed).ok()) allowed *= 2;
    for (int64_t refused = std::min(2 * allowed, ceiling + 1); refused - allowed > 1;) {
      const int64_t middle = (allowed + refused) / 2;
      (CheckAllowed(middle).ok() ? allowed : refused) = middle;
    }
    return allowed;
  }

  schema::PlanResult::Size& Record(int64_t nodes, const schema::PlanResult& plan) {
    schema::PlanResult::Size& size = sizes_[nodes];
    size.set_nodes(nodes);
    if (plan.candidates().empty()) {
      const bool none_fits = plan.search().too_large() == plan.search().layouts();
      size.set_note(none_fits                  ? "No layout fits."
                    : plan.search().left() > 0 ? "No layout that was simulated meets the deadline."
                                               : "No layout meets the deadline.");
    } else {
      *size.mutable_layout() = plan.candidates(0).layout();
      *size.mutable_summary() = plan.candidates(0).summary();
    }
    return size;
  }

  // The size has a summary if some layout serves.
  const schema::PlanResult::Size& Try(int64_t nodes) {
    if (sizes_.contains(nodes)) return sizes_[nodes];
    if (!sizes_.empty()) stopped_by_ = ReasonToStop(request_.stop);
    if (stopped_by_) return schema::PlanResult::Size::default_instance();
    PlanRequest request = request_;
    request.leaders = 1;
    request.allows_tight = false;
    const absl::StatusOr<schema::PlanResult> plan = Plan(WithNodes(nodes), request, options_);
    if (plan.ok()) {
      if (!plan->search().stopped_by().empty()) stopped_by_ = ReasonToStop(request_.stop);
      if (!plan->candidates().empty()) plans_[nodes] = *plan;
      return Record(nodes, *plan);
    }
    failures_[nodes] = plan.status();
    sizes_[nodes].set_nodes(nodes);
    sizes_[nodes].set_note(absl::StrCat(KeyOf(plan.status()), ": ", plan.status().message()));
    return sizes_[nodes];
  }

  absl::StatusOr<int64_t> BestSizeSoFar() const {
    if (plans_.empty()) {
      return absl::CancelledError(
          "goodputsim plan: it stopped before it had found a size that serves. Give it longer.");
    }
    if (limits_.deadline_s) return plans_.begin()->first;
    return std::ranges::max_element(
               plans_, {},
               [](const auto& entry) { return entry.second.candidates(0).summary().work_per_s(); })
        ->first;
  }

  // The search for all leaders of the chosen size may stop short of the winner that chose it.
  void FallBackIfStopped(int64_t nodes, schema::PlanResult& plan) const {
    if (!ReasonToStop(request_.stop) || plan.search().stopped_by().empty()) return;
    const std::string reason = plan.search().stopped_by();
    plan = plans_.at(nodes);
    if (!plan.search().stopped_by().empty()) return;
    plan.mutable_search()->set_stopped_by(reason);
    plan.mutable_search()->set_gap_fraction(0);
    plan.add_warnings(
        "The search stopped after it had found the winner, but not the other leaders.");
  }

  // The nodes that this size's winner uses, if that size serves as well.
  int64_t Trimmed(int64_t nodes) {
    const schema::PlanResult::Layout& layout = Try(nodes).layout();
    const int64_t ranks = layout.tensor() * layout.context() * layout.pipeline() * layout.data();
    const int64_t used = (ranks + per_node_ - 1) / per_node_;
    return Try(used).has_summary() ? used : nodes;
  }

  // If no size could even be planned, the scenario is at fault.
  absl::Status NothingServes(const absl::Status& otherwise) const {
    if (failures_.size() < sizes_.size()) return otherwise;
    return failures_.contains(given_nodes_) ? failures_.at(given_nodes_)
                                            : failures_.rbegin()->second;
  }

  absl::StatusOr<int64_t> FewestForDeadline(int64_t most) {
    int64_t too_few = 0;
    int64_t enough = std::min(given_nodes_, most);
    while (!Try(enough).has_summary() && enough < most) {
      too_few = std::exchange(enough, std::min(2 * enough, most));
    }
    // Failures can make the scenario's own size too large to finish in time.
    for (int64_t fewer = std::min(given_nodes_, most) / 2; fewer > 0 && !Try(enough).has_summary();
         fewer /= 2) {
      too_few = 0;
      enough = fewer;
    }
    if (!Try(enough).has_summary()) {
      return NothingServes(
          BadInput("--deadline", "no cluster of up to ", FormatCount(most), " nodes finishes in ",
                   FormatSeconds(limits_.deadline_s.value_or(0)), ". Allow more time",
                   limits_.max_power_w || limits_.max_capital_dollars ? ", raise the limit" : "",
                   " or use a larger global batch."));
    }
    for (enough = Trimmed(enough); enough - too_few > 1;) {
      const int64_t middle = (too_few + enough) / 2;
      if (Try(middle).has_summary()) {
        enough = Trimmed(middle);
      } else {
        too_few = middle;
      }
    }
    return enough;
  }

  absl::StatusOr<int64_t> FastestUpTo(int64_t most) {
    const auto speed = [&](int64_t nodes) { return Try(nodes).summary().work_per_s(); };
    int64_t best = most;
    // A size at which failures stop the run has no speed, and a smaller one may have.
    while (best > 1 && (speed(best) == 0 || speed(best / 2) >= speed(best))) {
      best /= 2;
    }
    if (speed(best) == 0) {
      return NothingServes(BadInput(limits_.max_power_w ? "--max-power" : "--max-price",
                                    "it allows ", FormatCount(most), " nodes, on which no layout ",
                                    "fits in memory. Raise the limit."));
    }
    // Fewer nodes of the same layout may sit on a slightly different fabric.
    const int64_t trimmed = Trimmed(best);
    return speed(trimmed) >= speed(best) * (1 - 1e-3) ? trimmed : best;
  }

  schema::Scenario scenario_;
  int64_t given_nodes_;
  int64_t per_node_;
  PlanRequest request_;
  const SizeLimits& limits_;
  const Options& options_;
  std::map<int64_t, schema::PlanResult::Size> sizes_;
  std::map<int64_t, schema::PlanResult> plans_;  // Of the sizes that serve, with one leader each.
  std::map<int64_t, absl::Status> failures_;
  std::optional<StopReason> stopped_by_;  // If the search of sizes was cut short.
};

absl::Status CheckSizable(const schema::Scenario& scenario, const PlanRequest& request,
                          const SizeLimits& limits) {
  const schema::Job& job = scenario.job();
  if (!KindOf(job).derived) {
    return BadInput("job", "only a job with a model says how its step changes with the cluster's ",
                    "size. Give job.model, or use `sweep --vary cluster.nodes=...`.");
  }
  if (!Is(request.objective, PlanObjective::kTime)) {
    return BadInput("--objective",
                    "a deadline or a limit asks for the fastest layouts. Leave it out.");
  }
  if (limits.deadline_s && !job.has_tokens() && !job.has_steps() && job.phases().empty()) {
    return BadInput("--deadline", "the job has no end to reach. Give job.tokens or job.steps.");
  }
  const schema::Fabric& fabric = scenario.cluster().fabric();
  using enum topology::FabricKind;
  const topology::FabricKind kind = topology::FindFabricKind(fabric.kind());
  if (kind == kExplicit || kind == kSlurm || !fabric.dimensions().empty()) {
    return BadInput("cluster.fabric", "it fixes the number of nodes. Use a fabric that can grow, ",
                    "such as rail_optimized.");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<schema::PlanResult> PlanSize(const schema::Scenario& written,
                                            const PlanRequest& request, const SizeLimits& limits,
                                            const Options& options) {
  RETURN_IF_ERROR(CheckSizable(written, request, limits));
  Warnings warnings;
  ASSIGN_OR_RETURN(const schema::Scenario scenario, WithGlobalBatch(written, warnings));
  schema::Scenario resolved = scenario;
  Warnings of_this_size;
  RETURN_IF_ERROR(FitClusterToSite(resolved, of_this_size));
  RETURN_IF_ERROR(ResolveCluster(resolved, of_this_size).status());
  SizeLimits at_site = limits;
  if (resolved.cluster().has_site_power_limit()) {
    const double site_w = resolved.cluster().site_power_limit();
    at_site.max_power_w = std::min(site_w, limits.max_power_w.value_or(site_w));
  }
  ASSIGN_OR_RETURN(schema::PlanResult plan,
                   Sizer(scenario, resolved.cluster(), request, at_site, options).Run());
  plan.mutable_warnings()->Add(warnings.begin(), warnings.end());
  if (limits.deadline_s) plan.set_deadline_s(*limits.deadline_s);
  if (at_site.max_power_w) plan.set_max_power_w(*at_site.max_power_w);
  if (limits.max_capital_dollars) plan.set_max_capital_dollars(*limits.max_capital_dollars);
  return plan;
}

}  // namespace goodputsim::scenarios
