#include "tools/commands/commands.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "scenarios/validate/validate.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "tools/cli/invocation.h"
#include "tools/report/report.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

// With more digits than elsewhere: the differences of interest are a part in a thousand.
std::string CheckedValue(const schema::Check& check, double value) {
  if (check.unit() == "fraction") return absl::StrFormat("%.3f%%", 100 * value);
  if (check.unit() == "count") return absl::StrFormat("%.5g", value);
  return check.expected() < 1 ? absl::StrFormat("%.3f ms", 1000 * value)
                              : absl::StrFormat("%.4f s", value);
}

std::string CheckedError(const schema::Check& check, double error, int digits) {
  const bool rounds_to_zero = std::fabs(100 * error) < 0.5 * std::pow(10, -digits);
  return absl::StrFormat("%.*f%s", digits, rounds_to_zero ? 0.0 : 100 * error,
                         check.unit() == "fraction" ? " pt" : "%");
}

std::string ChecksView(const schema::Validation& validation, const Style& style) {
  std::string text;
  for (int first = 0, end = 0; first < validation.checks_size(); first = end) {
    const std::string& group = validation.checks(first).group();
    TextTable table({"case", "simulated", "closed form", "error", "allowed", ""}, "lrrrrl");
    std::string notes;
    for (; end < validation.checks_size() && validation.checks(end).group() == group; ++end) {
      const schema::Check& check = validation.checks(end);
      const bool parts = !check.parts_because().empty();
      table.Add({check.name(), CheckedValue(check, check.simulated()),
                 CheckedValue(check, check.expected()), CheckedError(check, check.error(), 3),
                 CheckedError(check, check.tolerance(), 1), check.passed() ? "ok" : "MISSED"},
                check.passed() ? Tone::kPlain : Tone::kBad);
      if (parts) notes += Wrap(absl::StrCat(check.name(), ": ", check.parts_because()), 2);
    }
    absl::StrAppend(&text, "\n", style.Bold(group), "\n", table.Render(style), notes);
  }
  return text;
}

std::string AccuracyView(const schema::Accuracy& accuracy, const Style& style) {
  TextTable table({"by", "rows of", "rows", "median error", "90th percentile", "target", ""},
                  "llrrrll");
  for (const schema::Accuracy::Slice& slice : accuracy.slices()) {
    std::vector<std::string> targets;
    if (slice.has_median_target())
      targets.push_back(absl::StrFormat("%g%%", 100 * slice.median_target()));
    if (slice.has_p90_target())
      targets.push_back(absl::StrFormat("%g%%", 100 * slice.p90_target()));
    table.Add(
        {slice.by(), slice.name(), FormatCount(slice.rows()), FormatPercent(slice.median_error()),
         FormatPercent(slice.p90_error()), absl::StrJoin(targets, ", "),
         targets.empty() ? ""
         : slice.met()   ? "met"
                         : "MISSED"},
        slice.met() ? Tone::kPlain : Tone::kCaution);
  }
  return absl::StrCat("\n", style.Bold(accuracy.name()), "\n", table.Render(style));
}

std::string ClaimsView(const schema::Validation& validation, const Style& style) {
  TextTable table({"", "found", "at least", "at most", ""}, "lrrrl");
  for (const schema::Claim& claim : validation.claims()) {
    const auto format = claim.unit() == "s" ? FormatSeconds : FormatPercent;
    table.Add({claim.name(), format(claim.value()), claim.has_min() ? format(claim.min()) : "",
               claim.has_max() ? format(claim.max()) : "", claim.met() ? "met" : "MISSED"},
              claim.met() ? Tone::kPlain : Tone::kCaution);
  }
  return absl::StrCat("\n", style.Bold("Claims of the manual"), "\n", table.Render(style));
}

std::string ValidationView(const schema::Validation& validation, const Style& style) {
  const auto passed = std::ranges::count_if(validation.checks(), &schema::Check::passed);
  const std::string verdict =
      absl::StrCat(passed, " of ", validation.checks_size(), " closed-form checks pass. ",
                   validation.accuracy_met() ? "Every claim of accuracy holds."
                                             : "An accuracy target is missed.");
  std::string text = style.Bold(verdict) + "\n";
  for (const schema::Accuracy& accuracy : validation.accuracy()) {
    if (std::ranges::any_of(accuracy.slices(), &schema::Accuracy::Slice::known_miss))
      absl::StrAppend(&text, "Short of its target, as the manual says: ", accuracy.name(), ".\n");
  }
  for (const schema::Claim& claim : validation.claims()) {
    if (claim.known_miss())
      absl::StrAppend(&text, "Short of its target, as the manual says: ", claim.name(), ".\n");
  }
  text += ChecksView(validation, style);
  for (const schema::Accuracy& accuracy : validation.accuracy())
    text += AccuracyView(accuracy, style);
  return text + ClaimsView(validation, style);
}

absl::Status RunValidate(Invocation& call) {
  ASSIGN_OR_RETURN(const schema::Validation validation, scenarios::Validate(call.options()));
  if (!call.PrintData(validation, "checks")) call.out() << ValidationView(validation, call.style());
  if (call.Has("report")) RETURN_IF_ERROR(call.WriteOutput("report", ValidationPage(validation)));
  if (!validation.closed_forms_passed())
    return absl::FailedPreconditionError("The simulation misses a closed form.");
  if (call.Has("strict") && !validation.accuracy_met())
    return absl::FailedPreconditionError("An accuracy target is missed.");
  return absl::OkStatus();
}

}  // namespace

Command ValidateCommand() {
  return {
      .name = "validate",
      .summary = "Check the simulator against closed forms and published measurements",
      .description = "Exits with 1 if the simulation misses a closed form.",
      .flags = {{.name = "strict", .help = "Also exit with 1 if any claim of accuracy fails"}},
      .common = {Common::kJson, Common::kCsv, Common::kThreads, Common::kNoFold, Common::kReport},
      .examples = {"goodputsim validate --strict"},
      .run = RunValidate,
  };
}

}  // namespace goodputsim::tools
