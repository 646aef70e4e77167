#include "scenarios/simulate/step/sites.h"

#include <algorithm>
#include <cmath>

#include "scenarios/files/divisors.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"

namespace goodputsim::scenarios {
namespace {

absl::Status CheckOuterStep(const schema::Job& job, int64_t sites, Warnings& warnings) {
  const schema::OuterStep& outer = job.outer_step();
  if (&KindOf(job) == &kChakraJob) {
    return BadInput(
        "job.local_steps",
        "a Chakra trace has its own groups, which cannot be split among sites. Remove it.");
  }
  if (KindOf(job).opaque && !outer.has_size() && !outer.has_time()) {
    return BadInput("job.outer_step",
                    "a step_time job does not show what its sites exchange. Give size, such as 10 "
                    "GB, or a measured time.");
  }
  if (outer.quorum() > sites) {
    return BadInput("job.outer_step.quorum", "there are only ", sites,
                    " sites. Use at most as many.");
  }
  if (outer.fragments() > job.local_steps()) {
    return BadInput("job.outer_step.fragments",
                    "each takes its turn after a step, and a round has only ", job.local_steps(),
                    ". Use at most as many, or raise job.local_steps.");
  }
  if (outer.staleness() > job.local_steps()) {
    return BadInput("job.outer_step.staleness", "a part must arrive before its next turn, ",
                    job.local_steps(), " steps later. Use at most that, or raise job.local_steps.");
  }
  if (outer.has_late_work() && (!outer.has_quorum() || outer.quorum() == sites))
    warnings.emplace_back(
        "job.outer_step.late_work has no effect unless quorum is below the number of sites.");
  return absl::OkStatus();
}

}  // namespace

absl::Status ResolveLocalSteps(schema::Scenario& scenario, Warnings& warnings) {
  schema::Job& job = *scenario.mutable_job();
  const int64_t sites = scenario.cluster().sites().count();
  if (!job.has_local_steps()) {
    if (job.has_outer_step())
      return BadInput("job.outer_step",
                      "it needs job.local_steps. Add that, such as 100, or remove this.");
    if (sites > 1 && KindOf(job).opaque)
      warnings.emplace_back("A measured step_time is taken to include its traffic between sites.");
    return absl::OkStatus();
  }
  if (!scenario.cluster().has_sites()) {
    return BadInput("job.local_steps",
                    "it is how often sites synchronise, and the cluster has none. ",
                    "Add cluster.sites, such as {count: 2, bandwidth: 100 Gb/s, latency: 10 ms}.");
  }
  job.mutable_outer_step()->set_sites(sites);
  if (sites == 1) {
    warnings.emplace_back("job.local_steps has no effect on one site.");
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(CheckOuterStep(job, sites, warnings));
  schema::Parallelism& degrees = *job.mutable_parallelism();
  using enum workloads::Axis;
  for (const workloads::Axis axis : {kTensor, kContext, kPipeline, kData}) {
    if (std::count(degrees.order().begin(), degrees.order().end(), WordFor(axis)) == 0)
      degrees.add_order(WordFor(axis));
  }
  const double replica = static_cast<double>(degrees.tensor() * degrees.context()) *
                         static_cast<double>(degrees.pipeline());
  const int64_t in_site = AcceleratorCount(scenario.cluster()) / sites;
  if (replica > static_cast<double>(in_site)) {
    return BadInput("job.local_steps", "each site needs a whole replica, and has only ", in_site,
                    " accelerators. Lower a degree of job.parallelism, or add nodes.");
  }
  if (!degrees.has_data()) degrees.set_data(in_site / static_cast<int64_t>(replica) * sites);
  if (degrees.data() % sites == 0) return absl::OkStatus();
  return BadInput("job.parallelism.data", "under job.local_steps the ", sites,
                  " sites have equally many replicas. Use ",
                  NearestMultiples(sites, degrees.data()), ".");
}

absl::Status CheckLayoutOfSites(const schema::Job& job) {
  const workloads::Layout layout = LayoutOf(job);
  if (layout.sites == 1) return absl::OkStatus();
  if (layout.Stride(workloads::Axis::kData) * layout.data != layout.ranks()) {
    return BadInput("job.parallelism.order",
                    "under job.local_steps only replicas may lie in different sites. Put data "
                    "last, or remove it.");
  }
  const int in_site = layout.ranks_per_stage() / layout.sites;
  if (in_site % (layout.expert * layout.expert_tensor) != 0) {
    return BadInput("job.parallelism.expert", layout.expert, " x expert_tensor ",
                    layout.expert_tensor, " does not divide the ", in_site,
                    " ranks that a stage has in each site. Lower one of them.");
  }
  if (layout.peers() % std::max<int64_t>(1, job.parallelism().shard_group()) == 0)
    return absl::OkStatus();
  return BadInput("job.parallelism.shard_group", job.parallelism().shard_group(),
                  " does not divide the ", layout.peers(), " peers in each site. Use ",
                  NearestDivisors(layout.peers(), job.parallelism().shard_group()), ".");
}

workloads::LocalSteps LocalStepsOf(const schema::Job& job) {
  constexpr double kFp32Bytes = 4;
  const schema::OuterStep& outer = job.outer_step();
  workloads::LocalSteps local = {
      .steps = static_cast<double>(job.local_steps()),
      .fragments = static_cast<double>(std::max<int64_t>(1, outer.fragments())),
      .staleness = static_cast<double>(outer.staleness()),
      .quorum = static_cast<int>(outer.quorum()),
      .keeps_late_work = Is(outer.late_work(), LateWork::kKept),
      .state_bytes = Is(outer.optimizer(), OuterOptimizer::kAverage) ? 0 : 2 * kFp32Bytes,
      .state_on_host = outer.offload()};
  // Steps go on beside the fragments that are on their way, which so need a copy.
  if (local.staleness > 0)
    local.state_bytes +=
        kFp32Bytes * std::ceil(local.staleness * local.fragments / local.steps) / local.fragments;
  if (outer.has_bits()) local.bytes_per_parameter = static_cast<double>(outer.bits()) / 8;
  if (outer.has_size()) local.site_bytes = outer.size();
  if (outer.has_time()) local.sync_s = outer.time();
  return local;
}

}  // namespace goodputsim::scenarios
