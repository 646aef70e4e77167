// Designs side by side, each against the first.
//
//   ASSIGN_OR_RETURN(const auto comparison, Compare({fat_tree, rail_only}, {}, options));
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/files/load.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/study_result.pb.h"
#include "scenarios/simulate/options.h"
#include "scenarios/studies/plan/plan.h"

namespace goodputsim::scenarios {

struct Design {
  std::string name;
  LoadedScenario loaded;
};

struct CompareRequest {
  std::string objective = {};            // A metric's name. Empty: time, loss, unit_cost or wait.
  std::optional<PlanRequest> plan = {};  // If set, each design first gets its best layout.
};

// An error is located in its own design's file.
absl::StatusOr<schema::CompareResult> Compare(const std::vector<Design>& designs,
                                              const CompareRequest& request,
                                              const Options& options);

// "cluster.fabric.kind: fat_tree -> rail_only", in the schema's order. A section that is another
// preset or differs in many keys is one line, and the scenarios' own names are left out.
std::vector<std::string> ChangedKeys(const schema::Scenario& before, const schema::Scenario& after);

// A sentence for each design that the best leads by less than the model's error, or than chance.
// They are among the comparison's warnings too.
std::vector<std::string> DoubtsAboutLead(const schema::CompareResult& comparison);

}  // namespace goodputsim::scenarios
