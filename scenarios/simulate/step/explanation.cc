#include "scenarios/simulate/step/explanation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/schema/parts.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "sim/base/format.h"
#include "workloads/step/local_steps.h"

namespace goodputsim::scenarios {
namespace {

using sim::Activity;
using workloads::StepTimes;

// The simulation and the Fleet Law agree when they are within this share of the step.
constexpr double kAgreement = 0.001;

// What rounding leaves of a difference between equal sums, as a share of the step.
constexpr double kResidue = 1e-10;

double WithoutResidue(double part_s, double step_s) {
  return std::abs(part_s) <= kResidue * step_s ? 0 : part_s;
}

double ShareOf(double part, double whole) { return whole > 0 ? part / whole : 0; }

// The bubble form speaks of the forward and backward passes alone.
double BubbleShare(const StepTimes& times) {
  double passes_s = 0;
  for (int i = 0; i < sim::kActivityCount; ++i) {
    if (sim::kActivities[i].in_passes) passes_s += times.activity_s[i];
  }
  return ShareOf(times[Activity::kBubble], passes_s);
}

void Move(double seconds, Activity from, Activity to, StepTimes& times) {
  times[from] -= seconds;
  times[to] += seconds;
}

// The executor sees whom a rank waits for, but not what held that one up. Where the job's ranks
// all compute alike, it can only have been traffic.
void BlameTraffic(const workloads::StepEstimate& estimate, const schema::Job& job,
                  const workloads::RankConditions& conditions, const StepTimes& healthy,
                  StepTimes& times) {
  // While one stage waits for its peers, all the others may wait for it.
  const auto other_stages = static_cast<double>(job.parallelism().pipeline() - 1);
  const double excess_s = std::max(0.0, times[Activity::kBubble] - estimate.pipeline_idle_s);
  const double passed_on_s = std::min(excess_s, other_stages * healthy[Activity::kDataComm]);
  Move(passed_on_s, Activity::kBubble, Activity::kDataComm, times);

  if (job.routing().imbalance() > 0) return;
  const StepTimes causes = conditions.none() ? times : healthy;
  constexpr std::array kTraffic = {Activity::kTensorComm, Activity::kContextComm,
                                   Activity::kExpertComm, Activity::kPipelineComm,
                                   Activity::kDataComm};
  double traffic_s = 0;
  for (const Activity kind : kTraffic) traffic_s += causes[kind];
  const double waited_s = std::min(times[Activity::kStraggler], causes[Activity::kStraggler]);
  for (const Activity kind : kTraffic) {
    Move(waited_s * ShareOf(causes[kind], traffic_s), Activity::kStraggler, kind, times);
  }
}

void NameBottleneck(const StepTimes& times, schema::StepResult& result) {
  schema::StepResult::CriticalPath& path = *result.mutable_critical_path_s();
  path.set_communication(std::min(times.critical_comm_s, times.time_s));
  path.set_compute(std::min(times.compute_s(), times.time_s - path.communication()));
  path.set_coordination(
      WithoutResidue(times.time_s - path.communication() - path.compute(), times.time_s));
  const double most = std::max({path.compute(), path.communication(), path.coordination()});
  result.set_bottleneck(most == path.compute()         ? "compute"
                        : most == path.communication() ? "communication"
                                                       : "coordination");
}

// The flows of one transfer slow one another where a link between switches is busier than any NIC.
// Empty if none is.
std::string CrowdedLink(const workloads::PreparedStep& step) {
  constexpr double kNoticeable = 1.05;
  const topology::Cluster& cluster = step.cluster();
  double nic_s = 0;
  double crowded_s = 0;
  LinkId crowded{};
  for (size_t l = 0; l < step.link_bytes().size(); ++l) {
    const auto link = MakeId<LinkId>(l);
    if (step.link_bytes()[l] == 0 || cluster.IsScaleUp(link)) continue;
    const double busy_s = ShareOf(step.link_bytes()[l], cluster.links()[l].capacity.bytes_per_s());
    if (!cluster.IsOnFabric(link)) {
      nic_s = std::max(nic_s, busy_s);
    } else if (busy_s > crowded_s * (1 + kResidue) && !cluster.IsBetweenSites(link)) {
      crowded_s = busy_s;
      crowded = link;
    }
  }
  if (nic_s == 0 || crowded_s < kNoticeable * nic_s) return "";
  const bool hashed = cluster.spec().fabric.routing == topology::Routing::kEcmp;
  return absl::StrCat(hashed ? "flows that ECMP hashes onto one link collide ("
                             : "flows share the links between switches (",
                      cluster.LinkName(crowded), " is busy ", FormatNumber(crowded_s / nic_s),
                      " times as long as any NIC)");
}

std::vector<std::string> CausesOfDifference(const workloads::PreparedStep& step,
                                            const StepTimes& times, const StepTimes& healthy,
                                            const workloads::StepEstimate& estimate,
                                            const schema::Job& job, double law_s) {
  const double noticeable_s = kAgreement * times.time_s;
  const double difference_s = times.time_s - law_s;
  std::vector<std::string> causes;
  if (std::abs(difference_s) <= noticeable_s) return causes;
  const double conditions_s = times.time_s - healthy.time_s;
  const bool only_traffic = step.conditions().none() && !step.cluster().has_faults() &&
                            !step.network().background.empty();
  if (only_traffic && conditions_s > noticeable_s) {
    causes.push_back(
        absl::StrCat("other traffic on the fabric adds ", FormatSeconds(conditions_s)));
  } else if (std::abs(conditions_s) > noticeable_s) {
    causes.push_back(absl::StrCat("stragglers and other conditions ",
                                  conditions_s > 0 ? "add " : "save ",
                                  FormatSeconds(std::abs(conditions_s))));
  }
  const double rest_s = difference_s - conditions_s;
  if (std::abs(rest_s) <= noticeable_s && !causes.empty()) return causes;

  const double contention_s = healthy.transfer_s - healthy.uncontended_transfer_s;
  if (rest_s > 0 && contention_s > noticeable_s) {
    causes.push_back(absl::StrCat("contention for links makes a rank's transfers ",
                                  FormatSeconds(contention_s), " longer"));
  }
  const double library_s = healthy.uncontended_transfer_s - estimate.law.comm_s;
  if (library_s * rest_s > 0 && std::abs(library_s) > 0.02 * estimate.law.comm_s &&
      std::abs(library_s) > noticeable_s) {
    const std::string crowded = library_s > 0 ? CrowdedLink(step) : "";
    causes.push_back(
        absl::StrCat(crowded.empty() ? "on their routes, even one at a time," : crowded + ", so",
                     " transfers take ", FormatSeconds(healthy.uncontended_transfer_s),
                     " against an alpha-beta ", FormatSeconds(estimate.law.comm_s)));
  }
  if (job.routing().imbalance() > 0 && healthy[Activity::kStraggler] > noticeable_s) {
    causes.push_back(absl::StrCat("uneven expert routing keeps ranks waiting for ",
                                  FormatSeconds(healthy[Activity::kStraggler])));
  }
  const double bubble = BubbleShare(healthy);
  if (job.parallelism().pipeline() > 1 &&
      std::abs(bubble - estimate.bubble_fraction) > kAgreement) {
    causes.push_back(
        absl::StrCat("the bubble is ", FormatPercent(bubble), " against the form's ",
                     FormatPercent(estimate.bubble_fraction), ", as ",
                     estimate.imbalance_s > noticeable_s ? "stages are unequal"
                     : healthy[Activity::kPipelineComm] > 0
                         ? "transfers between stages take time"
                         : "the form is only approximate for these passes and microbatches"));
  }
  if (causes.empty() || (causes.size() == 1 && std::abs(conditions_s) > noticeable_s)) {
    causes.emplace_back("the form only estimates how much traffic is hidden behind compute");
  }
  return causes;
}

schema::StepResult::FleetLaw FleetLawOf(const workloads::StepEstimate& estimate,
                                        const workloads::PreparedStep& step) {
  const workloads::Job& job = step.job();
  sim::FleetLaw law = estimate.law;
  law.sync_s += job.spec().InputStallSeconds(law.time_s());
  if (job.layout().sites > 1) {
    const workloads::LocalSteps& local = job.strategy().local_steps;
    law.sync_s += ExposedSync(local, EstimateSync(job, step.site()), law.time_s()) / local.steps;
  }
  schema::StepResult::FleetLaw result;
  result.set_compute_s(law.compute_s);
  result.set_comm_s(law.comm_s);
  result.set_sync_s(WithoutResidue(law.sync_s, law.time_s()));
  result.set_overlap_s(WithoutResidue(law.overlap_s, law.time_s()));
  result.set_time_s(law.time_s());
  result.set_bubble_fraction(estimate.bubble_fraction);
  return result;
}

}  // namespace

schema::StepResult ExplainStep(const workloads::PreparedStep& step,
                               const workloads::StepSamples& samples, const schema::Job& job) {
  const std::optional<workloads::StepEstimate> estimate = step.job().Estimate(step.site());
  StepTimes healthy = samples.healthy;
  StepTimes times = samples.mean;
  // The executor counts all waiting for a pipeline neighbour as bubble. What exceeds the healthy
  // step's bubble is put down to stragglers.
  const double bubble_s =
      step.job().pipelined() ? std::min(times[Activity::kBubble], healthy[Activity::kBubble]) : 0;
  times[Activity::kStraggler] += times[Activity::kBubble] - bubble_s;
  times[Activity::kBubble] = bubble_s;
  if (estimate && KindOf(job).derived) {
    BlameTraffic(*estimate, job, step.conditions(), samples.healthy, times);
    BlameTraffic(*estimate, job, {}, samples.healthy, healthy);
  }
  for (double& part_s : times.activity_s) part_s = WithoutResidue(part_s, times.time_s);

  schema::StepResult result;
  result.set_bubble_fraction(BubbleShare(times));
  double slow_devices_s = 0;
  for (const Activity activity : {Activity::kCompute, Activity::kRecompute}) {
    const double lost_s = estimate ? times[activity] * estimate->slow_devices_share : 0;
    times[activity] -= lost_s;
    slow_devices_s += lost_s;
  }
  result.set_time_s(times.time_s);
  result.set_healthy_time_s(healthy.time_s);
  for (int i = 0; i < sim::kActivityCount; ++i)
    SetPart(sim::kActivities[i].key, times.activity_s[i], *result.mutable_breakdown_s());
  result.mutable_breakdown_s()->set_slow_devices(slow_devices_s);
  NameBottleneck(times, result);
  result.set_comm_to_compute_ratio(ShareOf(times.transfer_s, times.compute_s()));
  // Dropped tokens and faster nodes leave less work than the form expects.
  const double work_s = estimate ? estimate->law.compute_s : healthy.compute_s();
  result.set_scaling_efficiency(ShareOf(std::min(work_s, times.compute_s()), times.time_s));
  result.set_time_stddev_s(samples.time_stddev_s);
  result.set_sampled_steps(samples.count);
  result.set_events(samples.first.events);
  result.set_simulated_ranks(samples.first.simulated_ranks);
  result.set_approximate(samples.mean.approximate);
  for (const sim::AlgorithmUse& use : step.algorithms()) {
    result.add_algorithms(absl::StrCat(sim::NameOf(use.collective), ": ", use.algorithm));
  }
  result.set_microbatches(MicrobatchesOf(job));
  result.set_tokens(TokensPerStep(job));
  result.set_tokens_per_s(ShareOf(result.tokens(), times.time_s));
  if (estimate) {
    result.set_host_wait_s(estimate->host_wait_s);
    schema::StepResult::FleetLaw& law = *result.mutable_fleet_law();
    law = FleetLawOf(*estimate, step);
    for (const std::string& cause :
         CausesOfDifference(step, times, healthy, *estimate, job, law.time_s())) {
      law.add_differs_because(cause);
    }
  }
  return result;
}

}  // namespace goodputsim::scenarios
