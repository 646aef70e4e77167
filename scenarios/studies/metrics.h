// The figures by which studies rank results.
//
//   const schema::Summary summary = Summarise(result);
//   const Metric& metric = *FindMetric("cost");
//   metric.Format(summary);  // "$41.2M"
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "scenarios/schema/result.pb.h"
#include "scenarios/schema/study_result.pb.h"
#include "scenarios/simulate/cost_format.h"

namespace goodputsim::scenarios {

// Of a run in phases, the average step.
const schema::StepResult& MeanStep(const schema::Result& result);

schema::Summary Summarise(const schema::Result& result);
bool IsTight(const schema::Summary& summary);
inline bool IsFleet(const schema::Summary& summary) { return summary.has_makespan_s(); }
inline bool IsService(const schema::Summary& summary) {
  return summary.has_shortfall() && !IsFleet(summary);
}
// Whether it may be the best: it fits, a service is stable and meets its limits, and a shared
// cluster is stable, finishes every job and meets its target wait.
inline bool Qualifies(const schema::Summary& summary) {
  return summary.fits() && summary.shortfall().empty();
}

struct Metric {
  const char* name;   // As flags and results spell it: "step_time".
  const char* label;  // "step time"
  const char* field;  // Of Summary.
  bool more_is_better;
  std::string (*format)(double value, absl::string_view work_unit);

  // nullopt if the summary has no such figure.
  std::optional<double> Of(const schema::Summary& summary) const;
  // Less is better. Infinite for one that does not qualify or has no such figure.
  double Score(const schema::Summary& summary) const;
  std::string Format(const schema::Summary& summary) const;
};

std::span<const Metric> Metrics();
std::vector<std::string> MetricNames();
// nullptr if there is none.
const Metric* FindMetric(absl::string_view name);

// Totals compare only between jobs that do the same work. Otherwise rates take their place:
// throughput for time, unit_cost for cost and unit_energy for energy. A service has only rates.
bool DoTheSameWork(std::span<const schema::Summary> summaries);
const Metric& RateFor(const Metric& total);
// A shared cluster keeps its totals, and its time is the makespan.
const Metric& ForFleet(const Metric& metric);

inline constexpr char kGlobalBatchWarning[] =
    "The global batch varies. It changes how much a model learns from its tokens, which goodputsim "
    "does not model.";

inline constexpr char kUnlikeLawsWarning[] =
    "None is best, since losses under different scaling laws do not compare.";

inline constexpr char kNoServiceQualifies[] =
    "None is best, since each is unstable, misses its limits, drops requests or does not fit.";

inline constexpr char kNoFleetQualifies[] =
    "None is best, since each is unstable, leaves jobs unfinished or misses the target wait.";

inline constexpr char kUnlikeFleetsWarning[] =
    "The number of jobs varies, so totals such as the cost and the makespan are for unlike work.";

// Whether both qualify, and differ by no more than rounding does.
bool Tie(const Metric& metric, const schema::Summary& one, const schema::Summary& other);

// The first of the best, or nullopt if none qualifies.
std::optional<size_t> BestOf(std::span<const schema::Summary> summaries, const Metric& metric);

// For each summary: whether it qualifies, and no other is as good by every metric and better by
// one.
std::vector<bool> ParetoFront(std::span<const schema::Summary> summaries,
                              std::span<const Metric* const> metrics);

// A forecast supports no finer figure than "64%" or "over 99%".
std::string FormatChance(double chance);

// A mean over replications, which is whole if there is just one.
std::string FormatMeanCount(double mean);

}  // namespace goodputsim::scenarios
