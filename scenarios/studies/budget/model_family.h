// Models of any size in the proportions of a given one.
#pragma once

#include "absl/status/statusor.h"
#include "scenarios/schema/model.pb.h"

namespace goodputsim::scenarios {

// Resolves the model, and refuses all but a dense transformer of equal layers.
absl::StatusOr<schema::Model> PatternOfFamily(schema::Model model);

// The width of a head and the vocabulary stay. Heads come in multiples that tensor ranks can
// divide, and the number of layers then brings the model nearest to so many parameters.
schema::Model ModelOfSize(const schema::Model& pattern, double parameters);

double ParametersOf(const schema::Model& resolved);

}  // namespace goodputsim::scenarios
