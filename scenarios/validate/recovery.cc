// Recovery by replica against published runs, and erasure codes, quarantine and spare trays against
// cases that are worked by hand.
//
// The published runs give no failure model. Their absences are derived from their own results, so
// these check how time is accounted for, and are no forecasts.
#include <cmath>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/comparison.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/validate/measurements.h"
#include "sim/base/status.h"
#include "sim/closed_forms/reliability.h"
#include "sim/failures/random_faults.h"
#include "sim/failures/recorded_faults.h"
#include "sim/run/ensemble.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kSecondsInDay = 86400;

absl::StatusOr<schema::RunResult> RunOfText(const char* text, const std::vector<Setting>& settings,
                                            const Options& options) {
  ASSIGN_OR_RETURN(const schema::Scenario scenario, ParseScenario(text, settings));
  ASSIGN_OR_RETURN(const schema::Result result, Simulate(scenario, options));
  return result.run();
}

void ClaimAccounting(const std::string& name, double simulated, double published, double points,
                     schema::Validation& validation) {
  AddClaim("Accounting, not a forecast: " + name, simulated, published - points / 100,
           published + points / 100, validation);
}

// PyTorch blog, 2025. Each failure was injected into a running replica.
absl::Status MeasureTorchft(const Options& options, schema::Validation& validation) {
  constexpr char kScenario[] = R"(
    replications: 40
    cluster: {accelerator: h100-sxm, nodes: 30}
    checkpoint: {interval: never}
    recovery: {extends: instant, scope: replica, replicas: 30})";
  struct Published {
    double step_s, gap_s, failures, absence_s, goodput, points;
  };
  // The second run's 19.0% is its steps kept times its mean replicas, without its slower step.
  for (const Published& run :
       {Published{10.9, 60, 1100, 24, 0.812, 3}, {15.46, 15, 1015, 166, 0.190, 6}}) {
    ASSIGN_OR_RETURN(const schema::RunResult result,
                     RunOfText(kScenario,
                               {{"job.step_time", absl::StrCat(run.step_s, " s")},
                                {"job.duration", absl::StrCat(run.failures * run.gap_s, " s")},
                                {"failures.sources",
                                 absl::StrCat("[{component: job, mttf: ", run.gap_s, " s}]")},
                                {"recovery.restart", absl::StrCat(run.absence_s, " s")}},
                               options));
    ClaimAccounting(absl::StrCat("torchft, failures ", run.gap_s, " s apart"),
                    result.goodput().mean(), run.goodput, run.points, validation);
    // A step is kept if no failure falls within it, and by Little's law absence / gap are away.
    *validation.add_checks() =
        Compare("Goodput by replica against exp(-step / MTBF) x the share of replicas that run",
                absl::StrCat("30 replicas, failures ", run.gap_s, " s apart"), CheckUnit::kFraction,
                result.goodput().mean(),
                std::exp(-run.step_s / run.gap_s) * (1 - run.absence_s / run.gap_s / 30), 0.015);
  }
  return absl::OkStatus();
}

// Meta, arXiv 2602.00277. Its figures count only stalls and absence, so the step is short and a
// checkpoint after each is free.
absl::Status MeasureFtHsdp(const Options& options, schema::Validation& validation) {
  constexpr char kScenario[] = R"(
    replications: 4
    cluster: {accelerator: h100-sxm, nodes: 12}
    job: {step_time: 1 s, duration: 30 d}
    failures: {sources: [{component: job, mttf: 18 min, distribution: fixed}]}
    checkpoint: {interval: 1 s, write_time: 0}
    recovery: instant)";
  ASSIGN_OR_RETURN(const schema::RunResult whole,
                   RunOfText(kScenario, {{"recovery.restart", "10 min"}}, options));
  ClaimAccounting("FT-HSDP, a stall of 10 min in every 18", whole.goodput().mean(), 0.44, 3,
                  validation);
  ASSIGN_OR_RETURN(const schema::RunResult by_replica, RunOfText(kScenario,
                                                                 {{"recovery.scope", "replica"},
                                                                  {"recovery.replicas", "12"},
                                                                  {"recovery.regroup", "3 min"},
                                                                  {"recovery.restart", "7 min"}},
                                                                 options));
  ClaimAccounting("FT-HSDP, by replica", by_replica.goodput().mean(), 0.80, 3, validation);
  return absl::OkStatus();
}

// Four lemons among 100 nodes fail every 4 days of service, and the others every 400,000.
absl::Status CheckQuarantine(const Options& options, schema::Validation& validation) {
  constexpr char kScenario[] = R"(
    replications: 400
    cluster: {accelerator: h100-sxm, nodes: 100}
    job: {step_time: 10 s, duration: 400 d}
    failures:
      sources: [{mttf: 400000 d, repair: 1 d}]
      lemons: {share: 4%, rate_factor: 100000}
    checkpoint: {interval: 1 h, write_time: 0}
    recovery: instant)";
  const std::string group = "Failures of lemons against a count by hand";
  const double of_sound_nodes = 100 * 400 / 400'000.0;
  ASSIGN_OR_RETURN(const schema::RunResult left_in, RunOfText(kScenario, {}, options));
  *validation.add_checks() =
      Compare(group, "4 lemons, up 4 d and down 1 d, for 400 d", CheckUnit::kCount,
              left_in.interruptions().mean(), 4 * 400 / (4 + 1.0) + of_sound_nodes, 0.01);
  ASSIGN_OR_RETURN(const schema::RunResult removed,
                   RunOfText(kScenario, {{"recovery.quarantine.after", "3"}}, options));
  *validation.add_checks() = Compare(group, "quarantined at their third failure", CheckUnit::kCount,
                                     removed.interruptions().mean(), 4 * 3 + of_sound_nodes, 0.01);
  return absl::OkStatus();
}

sim::RunModel JobOnNodes(int nodes, std::unique_ptr<sim::FaultModel> faults) {
  auto failures = std::make_shared<sim::FailureModel>();
  failures->parts = {sim::Parts::InNodes(nodes, 1)};
  failures->kinds.resize(1);
  failures->causes = 1;
  failures->faults = std::move(faults);
  sim::RunModel model;
  model.nodes = nodes;
  model.step_time = RunDuration::Seconds(1);
  model.failures = std::move(failures);
  return model;
}

// A run for each way to lose so many of four nodes at once. Returns how many restore from memory.
double OutagesSurvived(int lost, int copies, int data_shards) {
  double survived = 0;
  for (int nodes = 0; nodes < 16; ++nodes) {
    sim::FaultRecord record = {{}, {1}, 4, RunDuration::Seconds(100)};
    for (int node = 0; node < 4; ++node) {
      if ((nodes >> node & 1) != 0)
        record.faults.push_back({RunDuration::Seconds(55), {}, 0, node});
    }
    if (std::ssize(record.faults) != lost) continue;
    sim::RunModel model = JobOnNodes(4, sim::MakeRecordedFaults(record, 4));
    model.steps = 100;
    model.tiers[0].interval_s = 10;
    model.tiers[0].copies = copies;
    model.tiers[0].data_shards = data_shards;
    survived += static_cast<double>(sim::SimulateReplication(model, 0).tiers[0].restores);
  }
  return survived;
}

void CheckErasureCodes(schema::Validation& validation) {
  const auto check = [&](const char* name, double simulated, double expected) {
    *validation.add_checks() =
        Compare("Outages that four nodes' memory survives against a count by hand", name,
                CheckUnit::kCount, simulated, expected, 0);
  };
  check("2 + 2 shards: of 6 double failures", OutagesSurvived(2, 4, 2), 6);
  check("mirrored pairs: of 6 double failures", OutagesSurvived(2, 2, 1), 4);
  check("2 + 2 shards: of 6 double and 4 triple",
        OutagesSurvived(2, 4, 2) + OutagesSurvived(3, 4, 2), 6);
  check("3 + 1 shards: of 4 single and 6 double",
        OutagesSurvived(1, 4, 3) + OutagesSurvived(2, 4, 3), 4);
}

// A tray that works for 49 days and is repaired in one is down 2% of the time. The binomial lets
// the two spares fail too, which is worth a tenth of a point.
void CheckSpareTrays(const Options& options, schema::Validation& validation) {
  constexpr int kBlock = 16;
  constexpr double kDown = 0.02;
  sim::FaultSource trays;
  trays.name = "trays";
  trays.parts = kBlock;
  trays.units = kBlock;
  trays.lifetime = {sim::TimeDistribution::Family::kExponential, (1 / kDown - 1) * kSecondsInDay};
  trays.repair = {sim::TimeDistribution::Family::kExponential, kSecondsInDay};
  sim::RunModel model = JobOnNodes(kBlock, sim::MakeRandomFaults({trays}));
  model.window = RunDuration::Seconds(20'000 * kSecondsInDay);
  sim::RackMap rack = {
      kBlock, std::vector<int32_t>(kBlock), std::vector<int32_t>(kBlock), {0}, {2}};
  std::iota(rack.positions.begin(), rack.positions.end(), 0);
  model.rack_map = std::make_shared<sim::RackMap>(rack);
  const double complete =
      1 - sim::SimulateEnsemble(model, 40, options.threads)
              .Of([](const sim::RunTotals& run) {
                return run.breakdown.waiting.seconds() / run.wall_time.seconds();
              })
              .mean;
  const double up = 1 - kDown;
  const double binomial =
      std::pow(up, 18) + 18 * kDown * std::pow(up, 17) + 153 * kDown * kDown * std::pow(up, 16);
  const std::string group = "Racks with 16 of 18 trays working, when 2% are down";
  *validation.add_checks() =
      Compare(group, "against the binomial", CheckUnit::kFraction, complete, binomial, 0.0015);
  const sim::SparePoolState exact = sim::SolveSparePool({.nodes = kBlock,
                                                         .spares = 2,
                                                         .node_mttf_s = trays.lifetime.mean_s(),
                                                         .repair_s = kSecondsInDay});
  *validation.add_checks() = Compare(group, "against the form in which spares do not fail",
                                     CheckUnit::kFraction, complete, exact.share_complete, 0.0003);
}

}  // namespace

absl::Status MeasureRecovery(const Options& options, schema::Validation& validation) {
  RETURN_IF_ERROR(MeasureTorchft(options, validation));
  RETURN_IF_ERROR(MeasureFtHsdp(options, validation));
  CheckErasureCodes(validation);
  RETURN_IF_ERROR(CheckQuarantine(options, validation));
  CheckSpareTrays(options, validation);
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
