#include "scenarios/simulate/step/conditions.h"

#include <algorithm>
#include <set>
#include <string>

#include "scenarios/simulate/cluster/power_limit.h"
#include "scenarios/simulate/step/job_kind.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

absl::Status CheckMixedNodes(const schema::Scenario& scenario, int index) {
  const auto& all = scenario.conditions().mixed_nodes();
  const schema::MixedNodes& mixed = all[index];
  const std::string key = absl::StrCat("conditions.mixed_nodes[", index, "]");
  const int64_t end = mixed.first_node() + mixed.nodes();
  if (end > scenario.cluster().nodes()) {
    return BadInput(key, "it reaches node ", end - 1, ", but the cluster's last is ",
                    scenario.cluster().nodes() - 1, ". Lower nodes or first_node.");
  }
  for (int i = 0; i < index; ++i) {
    const int64_t other_end = all[i].first_node() + all[i].nodes();
    if (mixed.first_node() < other_end && all[i].first_node() < end) {
      return BadInput(key, "it shares nodes with entry ", i, ". Use first_node ", other_end, ".");
    }
  }
  for (const auto* accelerator : {&mixed.accelerator(), &scenario.cluster().accelerator()}) {
    const schema::PeakFlops& peak = accelerator->peak_flops();
    if (!KindOf(scenario.job()).derived && !peak.has_bf16() && !peak.has_fp16()) {
      return BadInput(key, "both accelerators need peak_flops.bf16, whose ratio is the slowdown.");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckRankConditions(const schema::Scenario& scenario, int64_t ranks) {
  const schema::Conditions& conditions = scenario.conditions();
  std::set<int64_t> seen;
  for (int i = 0; i < conditions.slow_ranks_size(); ++i) {
    const int64_t rank = conditions.slow_ranks(i).rank();
    const std::string key = absl::StrCat("conditions.slow_ranks[", i, "].rank");
    if (rank >= ranks) {
      return BadInput(key, "there is no rank ", rank, ". Use 0 to ", ranks - 1, ".");
    }
    if (!seen.insert(rank).second) return BadInput(key, rank, " is listed twice. Remove one.");
  }
  for (int i = 0; i < conditions.mixed_nodes_size(); ++i) {
    RETURN_IF_ERROR(CheckMixedNodes(scenario, i));
  }
  return absl::OkStatus();
}

workloads::RankConditions RankConditionsOf(const schema::Scenario& resolved) {
  const schema::Conditions& given = resolved.conditions();
  workloads::RankConditions conditions;
  for (const schema::SlowRank& slow : given.slow_ranks())
    conditions.slow_ranks[static_cast<int>(slow.rank())] = slow.slowdown();
  const int64_t per_node = resolved.cluster().accelerators_per_node();
  for (const schema::MixedNodes& mixed : given.mixed_nodes()) {
    conditions.mixed.push_back({Index(mixed.first_node() * per_node),
                                Index((mixed.first_node() + mixed.nodes()) * per_node),
                                AcceleratorIn(resolved.cluster(), mixed.accelerator())});
  }
  const schema::Sites& sites = resolved.cluster().sites();
  if (std::ranges::any_of(sites.speeds(), [](double speed) { return speed != 1; })) {
    for (const double speed : sites.speeds()) conditions.site_slowdowns.push_back(1 / speed);
    conditions.site_accelerators = Index(resolved.cluster().nodes() / sites.count() * per_node);
  }
  conditions.jitter = given.jitter();
  if (given.has_sampled_steps()) conditions.sampled_steps = static_cast<int>(given.sampled_steps());
  conditions.seed = resolved.seed();
  return conditions;
}

workloads::Accelerator AcceleratorOf(const schema::Accelerator& accelerator) {
  const schema::PeakFlops& peak = accelerator.peak_flops();
  const schema::Kernels& kernels = accelerator.kernels();
  return {
      .peak_flops = {peak.fp32(), peak.tf32(), peak.fp16(), peak.bf16(), peak.fp8(), peak.fp4()},
      .memory_bytes = accelerator.memory(),
      .memory_bytes_per_s = accelerator.memory_bandwidth(),
      .multiprocessors = static_cast<int>(accelerator.multiprocessors()),
      .matmul_efficiency = kernels.matmul_efficiency(),
      .narrow_matmul_efficiency = kernels.narrow_matmul_efficiency(),
      .matmul_ramp = kernels.matmul_ramp(),
      .attention_efficiency = kernels.attention_efficiency(),
      .flash2_attention_efficiency = kernels.flash2_attention_efficiency(),
      .portable_attention_efficiency = kernels.portable_attention_efficiency(),
      .attention_ramp = kernels.attention_ramp(),
      .memory_efficiency = kernels.memory_efficiency(),
      .kernel_latency_s = kernels.latency(),
      .step_speed = kernels.step_speed(),
      .slow_device_share = kernels.slow_device_share(),
      .slow_device_delay = kernels.slow_device_delay()};
}

workloads::Accelerator AcceleratorIn(const schema::Cluster& cluster,
                                     const schema::Accelerator& accelerator) {
  return AcceleratorOf(accelerator).AtSpeed(UnderPowerLimit(cluster, accelerator).speed);
}

}  // namespace goodputsim::scenarios
