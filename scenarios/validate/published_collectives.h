// The published nccl-tests times in builtin/data, and the fit of the presets to them.
//
// The weights and penalties of the fit were chosen on the same rows. Volta borrows Ampere's costs
// and MI300X Hopper's, unmeasured. Runs on AWS's EFA are simulated as RoCE, and counted but not
// fitted. One source has nearly all runs on two accelerators, and a few have steps in their curves,
// such as a B200 send/receive that takes as long for 64 MiB as for 256 MiB. AllToAll is within 6%
// on two and three GB200 racks with InfiniBand.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/library.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/collective.h"

namespace goodputsim::scenarios {

// One run of nccl-tests.
struct PublishedCurve {
  std::string name;
  std::string source;     // A repository or a site, whatever its commit and file.
  bool is_large = false;  // Of collective_runs_large.csv.
  // False where no preset has its transport. It is then simulated as on RoCE, but not fitted to.
  bool has_transport = true;
  schema::Scenario scenario;
  CollectiveRequest request;
  std::vector<double> measured_s;
};

absl::StatusOr<std::vector<PublishedCurve>> ReadPublishedCurves();

// The architecture whose fitted preset serves the curve.
std::string FittedArchitectureOf(const PublishedCurve& curve);

// The library for each such architecture, fitted from `start`: first with no source left out, and
// then without each.
absl::StatusOr<schema::LeftOutLibraries> FitPublishedCollectives(
    const schema::CollectiveLibrary& start);

}  // namespace goodputsim::scenarios
