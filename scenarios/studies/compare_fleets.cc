#include "scenarios/studies/compare_fleets.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "scenarios/studies/compare.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

using FleetDesign = schema::CompareResult::Design;

std::string UnfinishedOf(const schema::FleetResult& fleet) {
  return absl::StrCat("leaves ", FormatCount(fleet.job_count() - fleet.finished()), " of ",
                      FormatCount(fleet.job_count()), " jobs unfinished");
}

// What keeps it from being the best, or makes its waits doubtful. Empty if nothing does.
std::string DoubtsAbout(const schema::FleetResult& fleet) {
  std::string text;
  if (!fleet.stable()) {
    text = "It is unstable: more work arrives than it gets through, so its waits grow without end.";
  } else if (fleet.near_saturation()) {
    text = "It is near saturation, where a small change in the load moves the waits a lot.";
  }
  if (fleet.finished() == fleet.job_count()) return text;
  return absl::StrCat(text, text.empty() ? "It " : " It ", UnfinishedOf(fleet), ".");
}

// The half-width of a figure's own interval, or 0 if it has none.
double IntervalOf(const Metric& metric, const schema::FleetResult& fleet) {
  if (&metric == FindMetric("wait")) return fleet.wait_ci95_s();
  return &metric == FindMetric("goodput") ? fleet.goodput_ci95() : 0;
}

std::string WaitsAgainst(const FleetDesign& design, const FleetDesign& first) {
  if (!design.summary().has_wait_s() || !first.summary().has_wait_s()) return "";
  const auto waits = FleetDifference(*FindMetric("wait"), design, first);
  if (waits.mean() == 0) return absl::StrCat("Its jobs wait as long as under ", first.name(), ".");
  std::string text = absl::StrCat(
      "Its jobs wait ", FormatSeconds(design.summary().wait_s()), " on average, against ",
      FormatSeconds(first.summary().wait_s()), " under ", first.name(),
      waits.has_ratio() ? absl::StrCat(": ", FormatNumber(waits.ratio()), " times as long.") : ".");
  if (waits.significant()) return text;
  return text + " The difference is within the confidence interval: it may be chance.";
}

}  // namespace

// The designs' luck is taken as independent. With one seed it is not, so the interval errs wide.
schema::CompareResult::Difference FleetDifference(const Metric& metric, const FleetDesign& design,
                                                  const FleetDesign& first) {
  const double own = *metric.Of(design.summary());
  const double base = *metric.Of(first.summary());
  schema::CompareResult::Difference difference;
  difference.set_metric(metric.name);
  difference.set_mean(own - base);
  difference.set_ci95(std::hypot(IntervalOf(metric, design.result().fleet()),
                                 IntervalOf(metric, first.result().fleet())));
  if (base != 0) {
    difference.set_relative((own - base) / base);
    difference.set_ratio(own / base);
  }
  difference.set_significant(std::fabs(own - base) > std::max(difference.ci95(), 1e-9 * base));
  return difference;
}

void SetFleetDesign(schema::Result result, FleetDesign& design) {
  *design.mutable_summary() = Summarise(result);
  const std::string doubts = DoubtsAbout(result.fleet());
  design.set_verdict(doubts.empty() ? "It finishes every job." : doubts);
  *design.mutable_result() = std::move(result);
}

void SetFleetAgainst(const FleetDesign& first, FleetDesign& design) {
  for (std::string& line : ChangedKeys(first.result().scenario(), design.result().scenario()))
    design.add_changed_keys(std::move(line));
  for (const Metric& metric : Metrics()) {
    if (metric.Of(design.summary()) && metric.Of(first.summary()))
      *design.add_differences() = FleetDifference(metric, design, first);
  }
  if (const std::string waits = WaitsAgainst(design, first); !waits.empty())
    absl::StrAppend(design.mutable_verdict(), " ", waits);
}

void WarnOfFleets(schema::CompareResult& comparison) {
  const auto& designs = comparison.designs();
  std::set<double> job_counts;
  std::set<int64_t> seeds;
  for (const FleetDesign& design : designs) {
    job_counts.insert(design.summary().jobs());
    seeds.insert(design.result().seed());
    if (!Qualifies(design.summary())) {
      const schema::FleetResult& fleet = design.result().fleet();
      comparison.add_warnings(absl::StrCat(design.name(), " cannot be the best, since it ",
                                           !fleet.stable() ? "is unstable"
                                           : fleet.finished() < fleet.job_count()
                                               ? UnfinishedOf(fleet)
                                               : "misses the target wait",
                                           "."));
    }
  }
  if (job_counts.size() > 1) comparison.add_warnings(kUnlikeFleetsWarning);
  if (seeds.size() > 1) {
    comparison.add_warnings(
        "The designs have different seeds, so they draw different jobs and failures. Give --seed.");
  }
  if (std::ranges::none_of(designs, Qualifies, &FleetDesign::summary))
    comparison.add_warnings(kNoFleetQualifies);
}

}  // namespace goodputsim::scenarios
