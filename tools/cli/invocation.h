// One run of a command: its arguments, its scenario and its output.
//
//   absl::Status RunTopology(Invocation& call) {
//     ASSIGN_OR_RETURN(schema::Scenario scenario, call.LoadScenario());
//     ASSIGN_OR_RETURN(schema::Topology result, Describe(scenario, call.options()));
//     if (!call.PrintData(result)) call.out() << Summary(result, call.style());
//     return absl::OkStatus();
//   }
//
// A BadInput that the command returns gets the file and line of the scenario last loaded. Its key
// may also be a flag, as in BadInput("--size", ...).
#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/options.h"
#include "tools/cli/command.h"
#include "tools/terminal/console.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

class Invocation {
 public:
  Invocation(Arguments arguments, Console& console);

  bool Has(const std::string& name) const;
  std::string Value(const std::string& name, const std::string& fallback = "") const;
  std::vector<std::string> Values(const std::string& name) const;
  // nullopt if the flag is absent.
  absl::StatusOr<std::optional<int64_t>> Integer(const std::string& flag, int64_t min,
                                                 int64_t max) const;
  absl::StatusOr<std::optional<double>> Quantity(const std::string& flag, schema::Unit unit) const;

  // Reads the common flags. Called before the command runs.
  absl::Status Prepare();
  // From --threads, --no-fold and --per-message, with the progress bar.
  const scenarios::Options& options() const { return options_; }
  // From --set, --seed and --replications.
  const std::vector<scenarios::Setting>& settings() const { return settings_; }

  // SCENARIO, or `source`, with settings() and then `more` applied.
  absl::StatusOr<schema::Scenario> LoadScenario(const std::string& source = "",
                                                const std::vector<scenarios::Setting>& more = {});
  // The same before defaults, as a base for many further settings.
  absl::StatusOr<scenarios::ScenarioDocument> LoadDocument(const std::string& source = "");
  absl::Status Locate(const absl::Status& status) const;

  // Standard output. Taking it clears the progress bar.
  std::ostream& out() { return console_.out(); }
  const Style& style() const { return console_.style(); }
  // With --json or --csv, prints the result and returns true. `rows_field` names the list whose
  // items are the rows of the CSV.
  bool PrintData(const google::protobuf::Message& result, absl::string_view rows_field = "");

  // To standard error.
  void Warn(absl::string_view sentence) { console_.Warn(sentence); }
  template <typename Sentences>
  void WarnAll(const Sentences& sentences) {
    for (const auto& sentence : sentences) Warn(sentence);
  }
  void Note(absl::string_view sentence) { console_.Note(sentence); }

  // Writes the file that an output flag names, whole or not at all, and notes that it did.
  absl::Status WriteOutput(const std::string& flag, absl::string_view contents);

 private:
  Arguments arguments_;
  Console& console_;
  scenarios::Options options_;
  std::vector<scenarios::Setting> settings_;
  scenarios::Places places_;
};

}  // namespace goodputsim::tools
