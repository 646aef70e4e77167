#include "tools/commands/commands.h"

#include <string>

#include "absl/strings/str_format.h"
#include "scenarios/simulate/collective.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "tools/cli/invocation.h"
#include "tools/commands/views.h"
#include "tools/report/report.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

// In the family of units in which the size was most likely given.
std::string SizeLabel(int64_t bytes) {
  const auto size = static_cast<double>(bytes);
  return bytes % 1024 == 0 && bytes % 1000 != 0 ? FormatBinaryBytes(size) : FormatBytes(size);
}

std::string Crossover(const schema::CollectiveResult& result) {
  if (result.has_crossover_bytes()) {
    return absl::StrCat("\nRing/tree crossover: ", FormatBytes(result.crossover_bytes()),
                        ". The tree is faster below it, and the ring above.\n");
  }
  return result.ring_against_tree().empty() ? "" : "\nRing/tree crossover: none on these ranks.\n";
}

std::string CollectiveView(const schema::CollectiveResult& result, const Style& style) {
  TextTable table({"size", "algorithm", "time (us)", "algbw (GB/s)", "busbw (GB/s)",
                   "closed form (us)", "diff"},
                  "rlrrrrr");
  const schema::CollectiveResult::Point* largest = &result.points(0);
  for (const schema::CollectiveResult::Point& point : result.points()) {
    if (point.size_bytes() > largest->size_bytes()) largest = &point;
    table.Add(
        {SizeLabel(point.size_bytes()),
         absl::StrCat(point.algorithm(), point.protocol().empty() ? "" : " ", point.protocol()),
         absl::StrFormat("%.2f", point.time_s() * 1e6),
         absl::StrFormat("%.2f", point.algbw_bytes_per_s() / 1e9),
         absl::StrFormat("%.2f", point.busbw_bytes_per_s() / 1e9),
         absl::StrFormat("%.2f", point.closed_form_s() * 1e6),
         point.closed_form_s() > 0 ? FormatPercent(point.time_s() / point.closed_form_s() - 1)
                                   : ""});
  }
  const std::string size = SizeLabel(largest->size_bytes());
  return absl::StrCat(
      style.Bold(absl::StrCat(result.op(), " of ", size, " on ", FormatCount(result.ranks()),
                              " ranks: ", FormatSeconds(largest->time_s()), ", bus bandwidth ",
                              FormatBandwidth(largest->busbw_bytes_per_s()))),
      "\n\n", table.Render(style), Crossover(result),
      NetworkView(result.network(), "Network at " + size, style));
}

absl::Status RunCollective(Invocation& call) {
  scenarios::CollectiveRequest request{.op = call.Value("op"),
                                       .algorithm = call.Value("algorithm")};
  ASSIGN_OR_RETURN(request.sizes, scenarios::ParseSizes(call.Value("size")));
  ASSIGN_OR_RETURN(request.ranks, call.Integer("ranks", 1, INT64_MAX));
  ASSIGN_OR_RETURN(const schema::Scenario scenario, call.LoadScenario());
  ASSIGN_OR_RETURN(const schema::CollectiveResult result,
                   scenarios::SimulateCollective(scenario, request, call.options()));
  call.WarnAll(result.warnings());
  if (!call.PrintData(result, "points")) call.out() << CollectiveView(result, call.style());
  if (call.Has("report")) RETURN_IF_ERROR(call.WriteOutput("report", CollectivePage(result)));
  return absl::OkStatus();
}

}  // namespace

Command CollectiveCommand() {
  return {
      .name = "collective",
      .summary = "Time one collective on a cluster, beside its closed form",
      .description =
          "Prints a table like that of nccl-tests. The closed form is alpha-beta with "
          "the library's costs; "
          "where the simulation is slower, flows contend or take longer routes.",
      .positionals = {ScenarioPositional()},
      .flags = {{.name = "op",
                 .value = "OP",
                 .help = "The operation",
                 .required = true,
                 .choices = scenarios::OperationNames()},
                {.name = "size",
                 .value = "SIZE",
                 .help = "As in the size column of nccl-tests: 1GB, a list 1MB,1GB or a doubling "
                         "range 8B..8GiB",
                 .required = true},
                {.name = "algorithm",
                 .value = "NAME",
                 .help = "The algorithm; auto lets the library choose",
                 .choices = scenarios::AlgorithmNames()},
                {.name = "ranks", .value = "N", .help = "Use the first N ranks instead of all"}},
      .common = {Common::kSet, Common::kJson, Common::kCsv, Common::kSeed, Common::kThreads,
                 Common::kNoFold, Common::kPerMessage, Common::kReport},
      .examples =
          {"goodputsim collective llama3-405b-16k --op all_reduce --size 8B..8GiB --ranks 256"},
      .run = RunCollective,
  };
}

}  // namespace goodputsim::tools
