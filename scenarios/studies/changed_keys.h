// Where two scenarios differ.
#pragma once

#include <string>
#include <vector>

#include "scenarios/schema/scenario.pb.h"

namespace goodputsim::scenarios {

// "cluster.fabric.kind: fat_tree -> rail_only", in the schema's order. A section that is another
// preset or differs in many keys is one line, and the scenarios' own names are left out.
std::vector<std::string> ChangedKeys(const schema::Scenario& before, const schema::Scenario& after);

}  // namespace goodputsim::scenarios
