// Loads a scenario in one call. To load one base under many settings, see document.h.
//
//   ASSIGN_OR_RETURN(schema::Scenario scenario, ParseScenario("cluster: {accelerator: h200}"));
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/document.h"
#include "scenarios/schema/scenario.pb.h"

namespace goodputsim::scenarios {

using ScenarioDocument = Document<schema::Scenario>;
using LoadedScenario = Loaded<schema::Scenario>;

// `source` is a file, "-" or the name of a built-in example.
absl::StatusOr<LoadedScenario> LoadScenario(const std::string& source,
                                            const std::vector<Setting>& settings = {});

// From YAML or JSON text.
absl::StatusOr<schema::Scenario> ParseScenario(absl::string_view text,
                                               const std::vector<Setting>& settings = {});

// One section from text, with its defaults: ParseSection<schema::Model>("llama3-8b", "model") or
// ParseSection<schema::Failures>("sources: [...]"). `presets` is the kind whose names it takes.
absl::Status ParseSectionInto(absl::string_view text, const std::string& presets,
                              google::protobuf::Message& section);
template <typename T>
absl::StatusOr<T> ParseSection(absl::string_view text, const std::string& presets = "") {
  T section;
  RETURN_IF_ERROR(ParseSectionInto(text, presets, section));
  return section;
}

}  // namespace goodputsim::scenarios
