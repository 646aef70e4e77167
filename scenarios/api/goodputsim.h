// goodputsim as a C++ library. This header is all that another project needs to include.
//
//   absl::StatusOr<goodputsim::schema::Result> result =
//       goodputsim::RunScenario("llama3-405b-16k", {{"cluster.fabric.oversubscription", "4"}});
//   if (result.ok()) std::cout << result->step().time_s() << " s a step\n";
//
// The result of a scenario with `serving` has serving() in place of step(), memory() and run().
//
// Nothing here throws, prints or keeps state, and all of it may be called from many threads. Bad
// input gives kInvalidArgument, with the message that the command would print. docs/cpp.md shows
// how to depend on it from a Bazel workspace.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/result.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim {

// Paths and values, as for --set.
using Settings = std::vector<std::pair<std::string, std::string>>;

// Threads, folding and a progress callback.
using RunOptions = scenarios::Options;

// Simulates a YAML or JSON file, or a built-in example, as `goodputsim run` does.
absl::StatusOr<schema::Result> RunScenario(const std::string& file_or_example,
                                           const Settings& settings = {},
                                           const RunOptions& options = {});

// The same from YAML or JSON text.
absl::StatusOr<schema::Result> RunScenarioText(const std::string& text,
                                               const Settings& settings = {},
                                               const RunOptions& options = {});

// The same from a message, such as an edited result.scenario(). It is checked as a file would be,
// and its quantities are in seconds, bytes, bytes per second, FLOP per second and watts.
absl::StatusOr<schema::Result> RunScenario(const schema::Scenario& scenario,
                                           const Settings& settings = {},
                                           const RunOptions& options = {});

// What `goodputsim run --json` prints.
std::string ResultToJson(const schema::Result& result);

}  // namespace goodputsim
