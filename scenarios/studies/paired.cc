#include "scenarios/studies/paired.h"

#include <algorithm>
#include <cmath>

#include "scenarios/schema/parts.h"
#include "scenarios/simulate/cost.h"
#include "sim/run/ensemble.h"

namespace goodputsim::scenarios {
namespace {

std::vector<double> ValuesOf(const Metric& metric, const Sampled& design) {
  std::vector<double> values;
  values.reserve(design.samples.size());
  for (const schema::Summary& sample : design.samples)
    values.push_back(metric.Of(sample).value_or(0));
  return values;
}

bool FollowsStepTime(const Metric& metric) {
  const absl::string_view name = metric.name;
  return name != "goodput" && name != "price" && name != "power" && name != "memory" &&
         name != "loss" && name != "parameters" && name != "accelerators";
}

}  // namespace

Sampled SamplesOf(const Simulation& simulation, const SimulatedStep& step) {
  const schema::StepResult& times = simulation.result.step();
  Sampled sampled = {.mean = Summarise(simulation.result), .samples = {}};
  if (times.time_s() > 0) {
    sampled.step_ci95_fraction =
        sim::ConfidenceHalfWidth(times.time_stddev_s(), times.sampled_steps()) / times.time_s();
  }
  if (!simulation.run) {
    sampled.samples = {sampled.mean};
    return sampled;
  }
  const StepActivity& activity = simulation.activity;
  schema::Result one = simulation.result;
  schema::RunResult& run = *one.mutable_run();
  for (const RunSample& sample : simulation.run->samples) {
    run.mutable_wall_time_s()->set_mean(sample.wall_time_s);
    run.mutable_goodput()->set_mean(sample.goodput);
    run.mutable_steps()->set_mean(std::round(sample.breakdown.useful.seconds() / activity.time_s));
    for (const auto& [key, part] : sim::kBreakdownKeys)
      SetPart(key, (sample.breakdown.*part).seconds(), *run.mutable_breakdown_s());
    *one.mutable_cost() =
        CostOf(one.scenario(), step.prepared.cluster(), ActivityOf(activity, &run));
    sampled.samples.push_back(Summarise(one));
  }
  return sampled;
}

schema::CompareResult::Difference PairedDifference(const Metric& metric, const Sampled& design,
                                                   const Sampled& baseline) {
  const double own = metric.Of(design.mean).value_or(0);
  const double base = metric.Of(baseline.mean).value_or(0);
  std::vector<double> values = ValuesOf(metric, design);
  const std::vector<double> base_values = ValuesOf(metric, baseline);
  double ci95 = 0;
  if (values.size() == base_values.size()) {
    for (size_t i = 0; i < values.size(); ++i) values[i] -= base_values[i];
    ci95 = sim::Summarise(values).ci95;
  } else {
    ci95 = std::hypot(sim::Summarise(values).ci95, sim::Summarise(base_values).ci95);
  }
  // Two designs with the very same step share its error.
  if (FollowsStepTime(metric) && design.mean.step_time_s() != baseline.mean.step_time_s()) {
    ci95 = std::hypot(ci95, own * design.step_ci95_fraction, base * baseline.step_ci95_fraction);
  }
  schema::CompareResult::Difference difference;
  difference.set_metric(metric.name);
  difference.set_mean(own - base);
  difference.set_ci95(ci95);
  difference.set_relative(base != 0 ? (own - base) / base : 0);
  difference.set_significant(std::fabs(own - base) > std::max(ci95, 1e-9 * base));
  return difference;
}

Sampled ForSameWork(Sampled design, const Sampled& baseline) {
  if (design.mean.work_unit() != baseline.mean.work_unit()) return design;
  const auto scale = [](schema::Summary& summary, const schema::Summary& base) {
    if (summary.work() > 0) summary.set_time_s(summary.time_s() * (base.work() / summary.work()));
  };
  scale(design.mean, baseline.mean);
  const bool paired = design.samples.size() == baseline.samples.size();
  for (size_t i = 0; i < design.samples.size(); ++i) {
    scale(design.samples[i], paired ? baseline.samples[i] : baseline.mean);
  }
  return design;
}

}  // namespace goodputsim::scenarios
