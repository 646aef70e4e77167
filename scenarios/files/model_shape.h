// From the `model` section of a scenario to the shape that workloads use.
#pragma once

#include "absl/status/status.h"
#include "scenarios/schema/model.pb.h"
#include "workloads/models/transformer.h"

namespace goodputsim::scenarios {

// Fills the keys whose defaults depend on others, and refuses a shape that cannot exist.
absl::Status ResolveModel(schema::Model& model);

workloads::Transformer TransformerOf(const schema::Model& resolved);

}  // namespace goodputsim::scenarios
