// Each check meets enough failures for its sampling error to be a quarter of its tolerance or less.
#include "scenarios/validate/forms.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "scenarios/simulate/comparison.h"
#include "sim/base/format.h"
#include "sim/closed_forms/reliability.h"
#include "sim/failures/random_faults.h"
#include "sim/run/ensemble.h"

namespace goodputsim::scenarios {
namespace {

using Family = sim::TimeDistribution::Family;

constexpr int kRanksPerNode = 8;
constexpr double kHour = 3600;
constexpr double kDay = 24 * kHour;
constexpr double kAcceleratorMttf = 50'000 * kHour;
constexpr double kFailuresPerReplication = 2'000;

struct TextbookJob {
  int ranks = 0;
  double write_s = 0;
  double recovery_s = 0;

  sim::CheckpointProblem problem() const { return {kAcceleratorMttf / ranks, write_s, recovery_s}; }
  std::string name() const {
    return absl::StrCat(FormatCount(ranks), " ranks, write ", FormatSeconds(write_s), ", recovery ",
                        FormatSeconds(recovery_s));
  }
};

sim::FaultSource AcceleratorSource(int ranks) {
  sim::FaultSource source;
  source.name = absl::StrCat(ranks);
  source.parts = ranks;
  source.units = ranks;
  source.lifetime = {Family::kExponential, kAcceleratorMttf};
  return source;
}

// A job of one-second steps, without checkpoints and with instant recovery.
sim::RunModel JobUnder(const sim::FaultSource& source, RunDuration detection = RunDuration()) {
  auto failures = std::make_shared<sim::FailureModel>();
  failures->parts = {sim::Parts::InNodes(source.parts / kRanksPerNode, kRanksPerNode)};
  failures->kinds = {{.delay = detection}};
  failures->causes = 1;
  failures->faults = sim::MakeRandomFaults({source});
  sim::RunModel model;
  model.nodes = source.parts / kRanksPerNode;
  model.step_time = RunDuration::Seconds(1);
  model.failures = std::move(failures);
  return model;
}

class RunChecker {
 public:
  explicit RunChecker(const Options& options) : threads_(options.threads) {}

  std::vector<schema::Check> CheckAll() && {
    for (const TextbookJob& job : {TextbookJob{256, 900, 600},
                                   {16'384, 24.5, 384.5},
                                   {1'024, 900, 1'800},
                                   {4'096, 900, 1'800},
                                   {16'384, 900, 900},
                                   {16'384, 1'800, 2'400},
                                   {16'384, 2'400, 4'950}}) {
      CheckDaly(job);
    }
    const TextbookJob mild[] = {
        {256, 60, 300}, {1'024, 120, 300}, {4'096, 60, 300}, {16'384, 20, 120}};
    for (const TextbookJob& job : mild) CheckFirstOrder(job);
    for (const TextbookJob& job : mild) CheckInterval(job);
    for (const TextbookJob& job :
         {TextbookJob{1'024, 60, 3'600}, {16'384, 60, 600}, {16'384, 60, 3'600}}) {
      CheckAvailability(job);
    }
    CheckSurvival(1'024, kDay, 1);
    CheckSurvival(16'384, 3 * kHour, 1);
    CheckSurvival(256, 3 * kHour, 0.7);
    CheckSpares(1'024, 1, std::nullopt);
    CheckSpares(16'384, 10, std::nullopt);
    CheckSpares(4'096, 6, 3);
    return std::move(checks_);
  }

 private:
  template <typename Figure>
  static double MeanOver(const sim::Ensemble& ensemble, Figure figure) {
    double sum = 0;
    for (const sim::RunTotals& run : ensemble.runs) sum += figure(run);
    return sum / static_cast<double>(ensemble.runs.size());
  }

  // Recovery is spread over all four of its phases.
  sim::Ensemble Simulate(const TextbookJob& job, double interval_s, int replications) const {
    const RunDuration quarter = RunDuration::Seconds(job.recovery_s / 4);
    sim::RunModel model = JobUnder(AcceleratorSource(job.ranks), quarter);
    model.tiers[0].interval_s = interval_s;
    model.tiers[0].stall = RunDuration::Seconds(job.write_s);
    model.tiers[0].load = model.recovery.restart = model.recovery.warmup = quarter;
    model.steps = std::llround(kFailuresPerReplication * job.problem().mtbf_s *
                               sim::DalyGoodput(job.problem(), interval_s));
    return sim::SimulateEnsemble(model, replications, threads_);
  }

  void CheckDaly(const TextbookJob& job) {
    const double interval_s = std::round(sim::DalyInterval(job.problem()));
    const double expected = sim::DalyGoodput(job.problem(), interval_s);
    checks_.push_back(Compare("Goodput against Daly's exact form", job.name(), CheckUnit::kFraction,
                              Simulate(job, interval_s, expected < 0.85 ? 120 : 30).MeanGoodput(),
                              expected, 0.003));
  }

  void CheckFirstOrder(const TextbookJob& job) {
    const double interval_s = std::round(sim::YoungDalyInterval(job.problem()));
    checks_.push_back(Compare("Goodput against first-order Young-Daly", job.name(),
                              CheckUnit::kFraction, Simulate(job, interval_s, 30).MeanGoodput(),
                              sim::YoungDalyGoodput(job.problem(), interval_s), 0.005));
  }

  void CheckInterval(const TextbookJob& job) {
    const double interval_s = sim::YoungDalyInterval(job.problem());
    const double at_young_daly = Simulate(job, interval_s, 5).MeanGoodput();
    double best = at_young_daly;
    for (const double factor : {0.25, 0.5, 0.7, 0.85, 1.2, 1.4, 2.0, 4.0}) {
      best = std::max(best, Simulate(job, factor * interval_s, 5).MeanGoodput());
    }
    checks_.push_back(Compare("Goodput at the best simulated interval against that at Young-Daly's",
                              job.name(), CheckUnit::kFraction, best, at_young_daly, 0.01));
  }

  void CheckAvailability(const TextbookJob& job) {
    const double simulated = MeanOver(
        Simulate(job, sim::DalyInterval(job.problem()), 100), [](const sim::RunTotals& run) {
          return 1 - run.breakdown.down().seconds() / run.wall_time.seconds();
        });
    checks_.push_back(Compare(
        "Availability against MTBF / (MTBF + MTTR)",
        absl::StrCat(FormatCount(job.ranks), " ranks, recovery ", FormatSeconds(job.recovery_s)),
        CheckUnit::kFraction, simulated, sim::Availability(job.problem().mtbf_s, job.recovery_s),
        0.003));
  }

  // With a shape other than 1, on new hardware: the first of n Weibull lifetimes is Weibull too.
  void CheckSurvival(int ranks, double window_s, double shape) {
    sim::FaultSource source = AcceleratorSource(ranks);
    double expected = sim::SurvivalProbability(kAcceleratorMttf / ranks, window_s);
    if (shape != 1) {
      source.lifetime = {Family::kWeibull, kAcceleratorMttf, shape};
      source.new_hardware = true;
      const double scale_s = kAcceleratorMttf / std::tgamma(1 + 1 / shape);
      expected = std::exp(-ranks * std::pow(window_s / scale_s, shape));
    }
    sim::RunModel model = JobUnder(source);
    model.window = RunDuration::Seconds(window_s);
    const double simulated =
        MeanOver(sim::SimulateEnsemble(model, 40'000, threads_),
                 [](const sim::RunTotals& run) { return run.interruptions == 0; });
    checks_.push_back(Compare("Chance of no failure against the survival function",
                              absl::StrCat(FormatCount(ranks), " ranks, ", FormatSeconds(window_s),
                                           shape == 1 ? "" : absl::StrCat(", new Weibull ", shape)),
                              CheckUnit::kFraction, simulated, expected, 0.01));
  }

  void CheckSpares(int ranks, int spares, std::optional<int> crews) {
    sim::FaultSource source = AcceleratorSource(ranks);
    source.repair = {Family::kExponential, kDay};
    sim::RunModel model = JobUnder(source);
    model.window = RunDuration::Seconds(4 * kFailuresPerReplication * kAcceleratorMttf / ranks);
    model.recovery.spares = spares;
    model.recovery.repair_crews = crews;
    const sim::Ensemble ensemble = sim::SimulateEnsemble(model, 40, threads_);
    const sim::SparePoolState expected =
        sim::SolveSparePool({.nodes = model.nodes,
                             .spares = spares,
                             .node_mttf_s = kAcceleratorMttf / kRanksPerNode,
                             .repair_s = kDay,
                             .crews = crews.value_or(INT32_MAX)});
    const std::string group = "Spare pool against the birth-death form";
    const std::string name = absl::StrCat(FormatCount(ranks), " ranks, pool of ", spares,
                                          crews ? absl::StrCat(", ", *crews, " crews") : "");
    const double window_s = model.window.seconds();
    const double in_use = MeanOver(
        ensemble, [&](const sim::RunTotals& run) { return run.pool.spares_in_use / window_s; });
    const double waiting = MeanOver(ensemble, [&](const sim::RunTotals& run) {
      return run.breakdown.waiting.seconds() / window_s;
    });
    checks_.push_back(
        Compare(group, name + ": in use", CheckUnit::kCount, in_use, expected.mean_in_use, 0.02));
    checks_.push_back(Compare(group, name + ": time short of nodes", CheckUnit::kFraction, waiting,
                              1 - expected.share_complete, 0.01));
  }

  int threads_;
  std::vector<schema::Check> checks_;
};

}  // namespace

absl::StatusOr<std::vector<schema::Check>> CheckRunForms(const Options& options) {
  return RunChecker(options).CheckAll();
}

}  // namespace goodputsim::scenarios
