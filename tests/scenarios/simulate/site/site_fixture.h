// Whole results from a scenario's text and settings as `--set` takes them.
#pragma once

#include <string>

#include "absl/strings/str_join.h"
#include "scenarios/simulate/simulate.h"
#include "tests/scenarios/simulate/step/step_fixture.h"

namespace goodputsim::scenarios {

inline absl::StatusOr<schema::Result> TryResult(const std::string& text, const Texts& settings) {
  std::vector<Setting> parsed;
  for (const std::string& setting : settings) parsed.push_back(ParseSetting(setting).value());
  ASSIGN_OR_RETURN(const schema::Scenario scenario, ParseScenario(text, parsed));
  return Simulate(scenario, {});
}

inline schema::Result ResultWith(const std::string& text, const Texts& settings = {}) {
  return TryResult(text, settings).value();
}

inline std::string AllWarnings(const schema::Result& result) {
  return absl::StrJoin(result.warnings(), "\n");
}

// "KEY: MESSAGE", or "accepted".
inline std::string RefusalOf(const std::string& text, const Texts& settings) {
  const absl::Status status = TryResult(text, settings).status();
  return status.ok() ? "accepted" : absl::StrCat(KeyOf(status), ": ", status.message());
}

}  // namespace goodputsim::scenarios
