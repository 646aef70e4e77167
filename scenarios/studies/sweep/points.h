// The points of a study: a grid over its varied keys, in which the paired keys form one axis.
//
//   ASSIGN_OR_RETURN(const Points points, Points::Of(study));
//   ASSIGN_OR_RETURN(const schema::Scenario scenario, points.Load(7));
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/files/load.h"
#include "scenarios/schema/sweep_folder.pb.h"

namespace goodputsim::scenarios {

class Points {
 public:
  // Refuses a study that varies nothing, has too many points, or has none that can be loaded.
  static absl::StatusOr<Points> Of(schema::Study study);

  const schema::Study& study() const { return study_; }
  int64_t size() const { return size_; }

  // One for each varied key. From one point to the next, the last key moves fastest.
  std::vector<std::string> ValuesAt(int64_t point) const;
  // Keys are varied before any default is filled in, so that defaults follow them.
  absl::StatusOr<schema::Scenario> Load(int64_t point) const;

 private:
  explicit Points(schema::Study study);

  schema::Study study_;
  ScenarioDocument base_;
  std::vector<int64_t> strides_;  // By varied key.
  int64_t size_ = 1;
};

// Every N-th point, from the I-th on. I counts from 1.
struct Shard {
  static absl::StatusOr<Shard> Parse(absl::string_view text);
  static int64_t Holding(int64_t point, int64_t count) { return point % count + 1; }
  bool Holds(int64_t point) const { return Holding(point, count) == index; }

  int64_t index = 1;
  int64_t count = 1;
};

}  // namespace goodputsim::scenarios
