// Shared clusters against Erlang's queue, the exact ETTR, Poisson's spares, a lone job, and an
// uplink whose sharing can be worked out by hand.
#include <boost/math/distributions/poisson.hpp>
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/comparison.h"
#include "scenarios/simulate/fleet/resolved_fleet.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/validate/forms.h"
#include "sim/base/format.h"
#include "sim/base/parallel.h"
#include "sim/closed_forms/queueing.h"
#include "sim/closed_forms/shared_cluster.h"
#include "sim/fleet/fleet.h"

namespace goodputsim::scenarios {
namespace {

using FleetChecks = absl::StatusOr<std::vector<schema::Check>>;

constexpr double kFailuresPerNodeDay = 6.5e-3;

absl::StatusOr<schema::Result> ResultOfText(const std::string& text, const Options& options) {
  ASSIGN_OR_RETURN(const schema::Scenario scenario, ParseScenario(text));
  return Simulate(scenario, options);
}

// Jobs of 4 nodes for 10 h on average, with 3 nodes over that are of no use.
struct EqualGangs {
  int servers;
  double load;
  int runs;
};

// The plain mean wait of a million jobs has a sampling error of up to 5%, so it is taken less a
// term whose mean is 0 under any scheduler. A job's wait cannot depend on its own runtime or on the
// gap to the next arrival, yet by how much those exceed their means decides the waits that follow.
// The error that is left was measured at 0.26%, 0.39%, 0.64%, 1.2% and 0.9% for a million, and
// each queue has enough runs for its tolerance to be 2.5 errors or more.
FleetChecks CheckEqualGangs(const EqualGangs& queue, const Options& options) {
  constexpr double kRuntimeSeconds = 36'000;
  constexpr int kJobsPerRun = 55'000;
  constexpr int kWarmUpJobs = 4'000;
  const double rate = queue.servers * queue.load / kRuntimeSeconds;
  const double usual_wait_s = kRuntimeSeconds / (4 * queue.servers * (1 - queue.load));
  ASSIGN_OR_RETURN(
      schema::Scenario scenario,
      ParseScenario(absl::StrCat("cluster: {accelerator: h100-sxm, nodes: ", 4 * queue.servers + 3,
                                 "}\njobs: [{nodes: 4, arrivals: {rate: ", rate * 3600,
                                 "/h, count: ", kJobsPerRun,
                                 "}, runtime: {mean: 10 h, distribution: exponential}}]")));
  double sum_s = 0;
  for (int run = 0; run < queue.runs; ++run) {
    scenario.set_seed(100 * queue.servers + run);
    ASSIGN_OR_RETURN(const auto fleet, ResolveFleet(scenario, options, /*simulates=*/true));
    ASSIGN_OR_RETURN(const sim::FleetOutcome outcome, sim::SimulateFleet(fleet->model, 0));
    const std::vector<sim::FleetJob>& jobs = fleet->model.jobs;
    for (int job = kWarmUpJobs; job + 1 < kJobsPerRun; ++job) {
      const double wait_s = (outcome.jobs[job].start - jobs[job].submit).seconds();
      const double excess = queue.load * (jobs[job].runtime.seconds() / kRuntimeSeconds - 1) -
                            ((jobs[job + 1].submit - jobs[job].submit).seconds() * rate - 1);
      sum_s += wait_s - (wait_s + usual_wait_s) * excess / (1 - queue.load);
    }
  }
  return std::vector{
      Compare("The wait of equal gangs against Erlang C",
              absl::StrCat("Room for ", queue.servers, " at a load of ", queue.load),
              CheckUnit::kSeconds, sum_s / queue.runs / (kJobsPerRun - kWarmUpJobs - 1),
              kRuntimeSeconds * sim::ErlangWait(queue.servers, queue.servers * queue.load), 0.03)};
}

// A job that restarts in 5 min. Its nodes are lumped into eight, which fail as often as all would.
struct RequeuedJob {
  int accelerators;
  int interval_min;
  int write_min;
  int wait_min;
  int years;  // Of work: enough for a sampling error of about 0.1 points.
};

FleetChecks CheckRequeuedJob(const RequeuedJob& job, const Options& options) {
  const double mtbf_s = 86'400 / (kFailuresPerNodeDay * job.accelerators / 8);
  ASSIGN_OR_RETURN(
      const schema::Result result,
      ResultOfText(absl::StrCat("cluster: {accelerator: h100-sxm, nodes: 8}\nreplications: 1\n",
                                "failures: {sources: [{component: node, mttf: ", 8 * mtbf_s,
                                " s}]}\n", "recovery: {extends: instant, restart: 5 min}\n",
                                "scheduler: {requeue_delay: ", job.wait_min, " min}\n",
                                "jobs: [{job: {step_time: 1 min}, runtime: ", 365 * job.years,
                                " d, checkpoint: {interval: ", job.interval_min,
                                " min, write_time: ", job.write_min, " min}}]"),
                   options));
  return std::vector{Compare(
      "A job that queues again against the exact ETTR",
      absl::StrCat(FormatCount(job.accelerators), " accelerators; interval ", job.interval_min,
                   ", write ", job.write_min, ", wait ", job.wait_min, " min"),
      CheckUnit::kFraction, result.fleet().jobs(0).goodput(),
      sim::ExactEttr(
          {mtbf_s, 60.0 * job.interval_min, 60.0 * job.write_min, 300, 60.0 * job.wait_min}),
      0.003)};
}

// A place is hardly ever vacant, so the nodes in repair are Poisson. Over twenty years the cover
// has a sampling error of 0.1 points.
FleetChecks CheckPooledSpares(const Options& options) {
  constexpr char kGroup[] = "Spares for eight jobs of 256 nodes against Poisson's form";
  std::string text = R"(
cluster: {accelerator: h100-sxm, nodes: 2048}
failures: {sources: [{component: node, per_1000_node_days: 6.5, repair: 2 d}]}
recovery: {extends: instant, spare_nodes: 39}
checkpoint: {interval: 1 h, write_time: 0}
scheduler: {on_failure: keep_nodes}
replications: 1
jobs:)";
  for (int job = 0; job < 8; ++job)
    text += "\n  - {nodes: 256, job: {step_time: 1 min, duration: 7300 d}}";
  ASSIGN_OR_RETURN(const schema::Result result, ResultOfText(text, options));
  const schema::FleetResult::Spares& spares = result.fleet().spares();
  const boost::math::poisson in_repair(2048 * kFailuresPerNodeDay * 2);
  using enum CheckUnit;
  return std::vector{
      Compare(kGroup, "Needed for 99%, a pool for each", kCount, spares.needed_apart(), 64, 0),
      Compare(kGroup, "Needed for 99%, one pool", kCount, spares.needed_pooled(), 39, 0),
      Compare(kGroup, "Nodes in repair", kCount, spares.mean_nodes_down(), in_repair.mean(), 0.02),
      Compare(kGroup, "Time that 39 spares cover", kFraction, spares.covered(), cdf(in_repair, 39),
              0.003)};
}

// Both meet the same faults.
FleetChecks CheckLoneJob(const Options& options) {
  constexpr char kGroup[] = "A lone job in `jobs` against the same in `job`";
  const std::string common = R"(
cluster: {accelerator: h100-sxm, nodes: 16}
failures: {sources: [{component: node, mttf: 30 d, repair: 1 d}]}
checkpoint: async
recovery: {spare_nodes: 1}
replications: 20
)";
  const std::string job = "job: {model: llama3-8b, global_batch: 512, tokens: 1T}";
  ASSIGN_OR_RETURN(const schema::Result alone, ResultOfText(common + job, options));
  ASSIGN_OR_RETURN(const schema::Result shared,
                   ResultOfText(common + "jobs: [{" + job + "}]", options));
  const schema::FleetResult::Job& line = shared.fleet().jobs(0);
  return std::vector{
      Compare(kGroup, "Llama 3 8B on 128 accelerators: step", CheckUnit::kSeconds,
              line.step_time_s(), alone.step().time_s(), 1e-6),
      Compare(kGroup, "Llama 3 8B on 128 accelerators: goodput", CheckUnit::kFraction,
              line.goodput(), alone.run().goodput().mean(), 1e-6)};
}

// Each leaf has eight nodes and one uplink of 50 GB/s. A job computes for 30 ms, and its ring of
// eight then sends 2 x 7/8 x 2 GB through each of its links: 70 ms alone, and 140 ms for two.
FleetChecks CheckSharedUplink(const Options& options) {
  constexpr char kGroup[] = "Steps of neighbours against a count by hand";
  ASSIGN_OR_RETURN(const schema::Result result, ResultOfText(R"(
cluster:
  accelerator: h100-sxm
  nodes: 32
  accelerators_per_node: 1
  nic: {bandwidth: 400 Gb/s, latency: 0}
  fabric: {kind: fat_tree, radix: 9, oversubscription: 8, hop_latency: 0}
  collective_library: ideal
jobs:
  - hosts: node[0-3,8-11]
    job: &job
      synthetic: {forward: 10 ms, gradient: 2 GB}
      microbatches: 1
      overlap: {gradient: false}
      collective_algorithm: ring
      steps: 1000
  - {hosts: "node[4-7,12-15]", job: *job}
  - {hosts: "node[16-23]", job: *job}
  - {hosts: "node[24-31]", job: *job})",
                                                             options));
  const auto& jobs = result.fleet().jobs();
  using enum CheckUnit;
  return std::vector{
      Compare(kGroup, "One ring on an uplink", kSeconds, jobs[0].step_time_alone_s(), 0.1, 1e-3),
      Compare(kGroup, "Two rings on one uplink", kSeconds, jobs[0].step_time_s(), 0.17, 1e-3),
      Compare(kGroup, "Two rings on separate leaves", kSeconds, jobs[2].step_time_s(), 0.1, 1e-3)};
}

}  // namespace

absl::StatusOr<std::vector<schema::Check>> CheckFleetForms(const Options& options) {
  std::vector<std::function<FleetChecks(const Options&)>> parts;
  for (const EqualGangs& queue :
       {EqualGangs{1, 0.8, 2}, {4, 0.8, 3}, {8, 0.8, 6}, {16, 0.8, 20}, {16, 0.95, 12}}) {
    parts.emplace_back(std::bind_front(CheckEqualGangs, queue));
  }
  for (const RequeuedJob& job : {RequeuedJob{1024, 60, 5, 0, 10},
                                 {1024, 60, 5, 30, 10},
                                 {16'384, 60, 0, 0, 20},
                                 {16'384, 5, 0, 0, 2}}) {
    parts.emplace_back(std::bind_front(CheckRequeuedJob, job));
  }
  parts.insert(parts.end(), {CheckPooledSpares, CheckLoneJob, CheckSharedUplink});
  Options one_thread = options;
  one_thread.threads = 1;
  std::vector<std::vector<schema::Check>> found(parts.size());
  RETURN_IF_ERROR(TryParallelFor(parts.size(), options.threads, [&](size_t i) -> absl::Status {
    ASSIGN_OR_RETURN(found[i], parts[i](one_thread));
    return absl::OkStatus();
  }));
  std::vector<schema::Check> checks;
  for (const std::vector<schema::Check>& some : found)
    checks.insert(checks.end(), some.begin(), some.end());
  return checks;
}

}  // namespace goodputsim::scenarios
