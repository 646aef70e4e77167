// What a study found, in the sentences that the terminal and the report both lead with.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "scenarios/schema/study_result.pb.h"
#include "scenarios/studies/metrics.h"

namespace goodputsim::scenarios {

// "Best by time: rail_only, 71.3 days (a tie with fat_tree)"
std::string CompareHeadline(const schema::CompareResult& comparison);

// These need a plan with a candidate, and SizeHeadline one that tried sizes.
std::string SizeHeadline(const schema::PlanResult& plan);
std::string PlanHeadline(const schema::PlanResult& plan);
// Names the layouts that may really be better than the first. Empty if there are none.
std::string CloseLayoutsSentence(const schema::PlanResult& plan);

std::string ServicePlanHeadline(const schema::ServicePlanResult& plan);
// Empty if the service has no error band.
std::string SlowEndSentence(const schema::ServicePlanResult& plan);

// Without a run, totals are those of a step.
std::string LabelInSweep(const Metric& metric, bool has_run);

// A sweep's rows may be too many to hold, so they are shown to it one by one.
class SweepHeadline {
 public:
  // `head` must outlive this.
  explicit SweepHeadline(const schema::SweepResult& head);

  void Add(const schema::SweepResult::Row& row);
  // "Best of 6 points by time: 71.3 days, with cluster.nodes=2048"
  std::string Text() const;

 private:
  const schema::SweepResult& head_;
  const Metric& objective_;
  int64_t rows_ = 0;
  bool has_run_ = false;
  std::optional<schema::SweepResult::Row> best_;
  std::optional<schema::Summary> leader_;  // Of the rows so far.
  int64_t level_with_leader_ = 0;
};

}  // namespace goodputsim::scenarios
