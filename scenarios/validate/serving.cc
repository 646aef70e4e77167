// Services against builtin/data/serving_runs.csv. Fitted runs are simulated here. Left-out ones are
// read from the record of tools/fit_serving, and a claim holds that record against the simulation.
#include "scenarios/validate/measurements.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "scenarios/simulate/comparison.h"
#include "scenarios/simulate/serving/describe.h"
#include "scenarios/validate/serving/published_runs.h"
#include "sim/base/parallel.h"

namespace goodputsim::scenarios {
namespace {

using ServingFigures = schema::ServingFit::Figures;

struct ServingTable {
  const char* name;
  double (ServingFigures::*figure)() const;
  bool two_pools;
  std::optional<double> target = {};
  std::optional<double> left_out_target = {};
};

schema::Accuracy CompareServices(const ServingTable& table,
                                 const std::vector<PublishedService>& runs,
                                 const std::vector<ServingFigures>& predictions, bool left_out) {
  // A point is a time, so a throughput stands as the time for one token.
  const bool inverted = table.figure == &ServingFigures::output_tokens_per_s;
  schema::Accuracy accuracy;
  accuracy.set_name(absl::StrCat(table.name, left_out ? ", source left out" : ""));
  std::vector<double> all;
  std::map<std::string, std::vector<double>> by_source;
  for (size_t i = 0; i < runs.size(); ++i) {
    const double measured = (runs[i].measured.*table.figure)();
    const double predicted = (predictions[i].*table.figure)();
    if (measured == 0 || runs[i].has_two_pools() != table.two_pools) continue;
    schema::Accuracy::Point& point = *accuracy.add_points();
    point.set_id(runs[i].id);
    point.set_series(runs[i].source);
    point.set_predicted_s(inverted ? 1 / predicted : predicted);
    point.set_measured_s(inverted ? 1 / measured : measured);
    by_source[runs[i].source].push_back(all.emplace_back(predicted / measured - 1));
  }
  *accuracy.add_slices() =
      SummariseErrors("all", "all", all, left_out ? table.left_out_target : table.target);
  for (const auto& [source, errors] : by_source)
    *accuracy.add_slices() = SummariseErrors("source", source, errors);
  return accuracy;
}

// The share of the runs whose step lies within a band that was made without their source.
double ServingBandCoverage(const std::vector<PublishedService>& runs,
                           const std::vector<ServingFigures>& left_out) {
  double held = 0;
  double count = 0;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].has_two_pools()) continue;
    std::vector<double> others;
    for (size_t j = 0; j < runs.size(); ++j) {
      if (!runs[j].has_two_pools() && runs[j].source != runs[i].source)
        others.push_back(runs[j].StepError(left_out[j]));
    }
    ++count;
    held += std::abs(runs[i].StepError(left_out[i])) <= SummariseErrors("", "", others).p90_error()
                ? 1
                : 0;
  }
  return held / count;
}

}  // namespace

absl::Status MeasureServing(const Options& options, schema::Validation& validation) {
  ASSIGN_OR_RETURN(const std::vector<PublishedService> runs, PublishedServices(options.threads));
  const auto& record = RecordedServingFit().runs();
  if (!std::ranges::equal(runs, record, {}, &PublishedService::id, &schema::ServingFit::Run::id))
    return absl::InternalError("The record of serving is of other runs. Run tools/fit_serving.");
  std::vector<ServingFigures> fitted(runs.size());
  RETURN_IF_ERROR(TryParallelFor(runs.size(), options.threads, [&](size_t i) -> absl::Status {
    ASSIGN_OR_RETURN(fitted[i], PredictFigures(runs[i].service));
    return absl::OkStatus();
  }));
  std::vector<ServingFigures> left_out;
  double drift = 0;
  for (int i = 0; i < record.size(); ++i) {
    left_out.push_back(record[i].left_out());
    drift = std::max(
        drift,
        std::abs(fitted[i].output_tokens_per_s() / record[i].fitted().output_tokens_per_s() - 1));
  }
  const ServingTable tables[] = {
      {"Serving, per-token latency", &ServingFigures::tpot_s, false, 0.08},
      {"Serving, throughput", &ServingFigures::output_tokens_per_s, false, 0.10, 0.15},
      {"Serving, first-token latency", &ServingFigures::ttft_s, false, 0.25},
      {"Two pools, per-token latency", &ServingFigures::tpot_s, true, 0.15},
      {"Two pools, first-token latency", &ServingFigures::ttft_s, true}};
  for (const ServingTable& table : tables) {
    *validation.add_accuracy() = CompareServices(table, runs, fitted, false);
    *validation.add_accuracy() = CompareServices(table, runs, left_out, true);
  }
  AddClaim("Serving: the record of left-out runs differs from today's by", drift, {}, 0.01,
           validation);
  AddClaim("Serving: runs within a band made without their source",
           ServingBandCoverage(runs, left_out), 0.8, {}, validation);
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
