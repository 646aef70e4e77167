#include "tools/cli/invocation.h"

#include <utility>

#include "scenarios/files/serialize.h"
#include "scenarios/files/text/output_file.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::tools {
namespace {
constexpr int kMostThreads = 1024;
}  // namespace

Invocation::Invocation(Arguments arguments, Console& console)
    : arguments_(std::move(arguments)), console_(console) {}

bool Invocation::Has(const std::string& name) const { return arguments_.contains(name); }

std::vector<std::string> Invocation::Values(const std::string& name) const {
  return Has(name) ? arguments_.at(name) : std::vector<std::string>();
}

std::string Invocation::Value(const std::string& name, const std::string& fallback) const {
  const std::vector<std::string> values = Values(name);
  return values.empty() ? fallback : values.front();
}

absl::StatusOr<std::optional<int64_t>> Invocation::Integer(const std::string& flag, int64_t min,
                                                           int64_t max) const {
  if (!Has(flag)) return std::optional<int64_t>();
  const absl::StatusOr<int64_t> value = scenarios::ParseInteger(Value(flag));
  if (!value.ok()) return BadInput("--" + flag, value.status().message());
  if (*value < min || *value > max) {
    return BadInput("--" + flag, scenarios::Excerpt(Value(flag)),
                    " is out of range. Use a value from ", FormatCount(min), " to ",
                    FormatCount(max), ".");
  }
  return std::optional(*value);
}

absl::StatusOr<std::optional<double>> Invocation::Quantity(const std::string& flag,
                                                           schema::Unit unit) const {
  if (!Has(flag)) return std::optional<double>();
  const absl::StatusOr<double> value = scenarios::ParseQuantity(Value(flag), unit);
  if (!value.ok()) return BadInput("--" + flag, value.status().message());
  return std::optional(*value);
}

absl::Status Invocation::Prepare() {
  if (Has("json") && Has("csv")) return BadInput("", "--json and --csv: choose one of them.");
  ASSIGN_OR_RETURN(const std::optional<int64_t> threads, Integer("threads", 0, kMostThreads));
  options_.threads = static_cast<int>(threads.value_or(0));
  options_.fold = !Has("no-fold");
  options_.per_message = Has("per-message");
  options_.progress = [&console = console_](absl::string_view activity, double fraction) {
    console.Progress(activity, fraction);
  };
  for (const std::string& text : Values("set")) {
    ASSIGN_OR_RETURN(scenarios::Setting setting, scenarios::ParseSetting(text));
    settings_.push_back(std::move(setting));
  }
  for (const std::string key : {"seed", "replications"}) {
    if (Has(key)) settings_.push_back({key, Value(key), "--" + key});
  }
  return absl::OkStatus();
}

absl::StatusOr<scenarios::ScenarioDocument> Invocation::LoadDocument(const std::string& source) {
  ASSIGN_OR_RETURN(auto document, scenarios::ScenarioDocument::FromFile(
                                      source.empty() ? Value("SCENARIO") : source));
  RETURN_IF_ERROR(document.Apply(settings_));
  places_ = document.places();
  return document;
}

absl::StatusOr<schema::Scenario> Invocation::LoadScenario(
    const std::string& source, const std::vector<scenarios::Setting>& more) {
  ASSIGN_OR_RETURN(const scenarios::ScenarioDocument document, LoadDocument(source));
  ASSIGN_OR_RETURN(scenarios::LoadedScenario loaded, document.With(more));
  places_ = std::move(loaded.places);
  return std::move(loaded.value);
}

absl::Status Invocation::Locate(const absl::Status& status) const { return places_.Locate(status); }

bool Invocation::PrintData(const google::protobuf::Message& result, absl::string_view rows_field) {
  if (Has("json")) out() << scenarios::ToJson(result);
  if (Has("csv")) out() << scenarios::ToCsv(result, rows_field);
  return Has("json") || Has("csv");
}

absl::Status Invocation::WriteOutput(const std::string& flag, absl::string_view contents) {
  if (Value(flag) == "-") {
    out() << contents;
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(scenarios::WriteWholeFile(Value(flag), contents));
  Note("Wrote " + Value(flag));
  return absl::OkStatus();
}

}  // namespace goodputsim::tools
