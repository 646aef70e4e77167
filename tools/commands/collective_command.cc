#include "tools/commands/commands.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/simulate/collective.h"
#include "scenarios/studies/sweep/values.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "tools/cli/invocation.h"
#include "tools/commands/views.h"
#include "tools/report/report.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

// The family of units in which a size was most likely given.
auto UnitsOf(int64_t bytes) {
  return bytes % 1024 == 0 && bytes % 1000 != 0 ? FormatBinaryBytes : FormatBytes;
}

std::string SizeLabel(int64_t bytes) { return UnitsOf(bytes)(static_cast<double>(bytes)); }

const schema::CollectiveResult::Point& LargestOf(const schema::CollectiveResult& result) {
  return *std::ranges::max_element(result.points(), {},
                                   &schema::CollectiveResult::Point::size_bytes);
}

// Empty if there is none.
std::string CrossoverSize(const schema::CollectiveResult& result) {
  if (!result.has_crossover_bytes()) return "";
  return UnitsOf(LargestOf(result).size_bytes())(result.crossover_bytes());
}

std::string Crossover(const schema::CollectiveResult& result) {
  if (result.has_crossover_bytes()) {
    return absl::StrCat("\nRing/tree crossover: ", CrossoverSize(result),
                        ". The tree is faster below it, and the ring above.\n");
  }
  return result.ring_against_tree().empty() ? "" : "\nRing/tree crossover: none on these ranks.\n";
}

std::vector<const schema::CollectiveResult*> ForEachRanks(const schema::CollectiveResult& result) {
  std::vector<const schema::CollectiveResult*> all = {&result};
  for (const schema::CollectiveResult& other : result.other_ranks()) all.push_back(&other);
  return all;
}

std::string RanksView(const schema::CollectiveResult& result, const Style& style) {
  if (result.other_ranks().empty()) return "";
  TextTable table({"ranks", "algorithm", "time", "bus bandwidth", "crossover"}, "rlrrr");
  for (const schema::CollectiveResult* one : ForEachRanks(result)) {
    const schema::CollectiveResult::Point& point = LargestOf(*one);
    table.Add({FormatCount(one->ranks()), point.algorithm(), FormatSeconds(point.time_s()),
               FormatBandwidth(point.busbw_bytes_per_s()),
               one->has_crossover_bytes() ? CrossoverSize(*one) : "none"});
  }
  return absl::StrCat("\n", style.Bold("By ranks, at " + SizeLabel(LargestOf(result).size_bytes())),
                      "\n", table.Render(style));
}

std::string CsvWithRanks(const schema::CollectiveResult& result) {
  std::vector<scenarios::Node> lines;
  for (const schema::CollectiveResult* one : ForEachRanks(result)) {
    for (const schema::CollectiveResult::Point& point : one->points()) {
      lines.push_back(scenarios::ToNode(point));
      lines.back().Add(
          "ranks", scenarios::Node::Of(scenarios::Node::Kind::kNumber, absl::StrCat(one->ranks())));
    }
  }
  return scenarios::ToCsv(lines);
}

std::string CollectiveView(const schema::CollectiveResult& result, const Style& style) {
  TextTable table({"size", "algorithm", "time (us)", "algbw (GB/s)", "busbw (GB/s)",
                   "closed form (us)", "diff"},
                  "rlrrrrr");
  const schema::CollectiveResult::Point* largest = &LargestOf(result);
  for (const schema::CollectiveResult::Point& point : result.points()) {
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
      "\n\n", table.Render(style), Crossover(result), RanksView(result, style),
      NetworkView(result.network(), "Network at " + size, style));
}

// Empty without the flag.
absl::StatusOr<std::vector<int64_t>> RanksOf(const Invocation& call) {
  constexpr size_t kMostCounts = 64;
  if (!call.Has("ranks")) return std::vector<int64_t>();
  const std::string text = call.Value("ranks");
  if (const auto one = scenarios::ParseInteger(text); one.ok()) return std::vector{*one};
  // Ranks are written as the values of any count are.
  const auto values = scenarios::ParseValues("cluster.nodes", text);
  if (!values.ok()) return BadInput("--ranks", values.status().message());
  if (values->size() > kMostCounts)
    return BadInput("--ranks", "there are over ", kMostCounts, " numbers. Give fewer.");
  std::vector<int64_t> counts;
  for (const std::string& value : *values) {
    const absl::StatusOr<int64_t> count = scenarios::ParseInteger(value);
    if (!count.ok()) return BadInput("--ranks", count.status().message());
    if (std::ranges::count(counts, *count) == 0) counts.push_back(*count);
  }
  return counts;
}

absl::Status RunCollective(Invocation& call) {
  scenarios::CollectiveRequest request{.op = call.Value("op"),
                                       .algorithm = call.Value("algorithm")};
  ASSIGN_OR_RETURN(request.sizes, scenarios::ParseSizes(call.Value("size")));
  ASSIGN_OR_RETURN(const std::vector<int64_t> ranks, RanksOf(call));
  ASSIGN_OR_RETURN(const schema::Scenario scenario, call.LoadScenario());
  if (!ranks.empty()) request.ranks = ranks[0];
  ASSIGN_OR_RETURN(schema::CollectiveResult result,
                   scenarios::SimulateCollective(scenario, request, call.options()));
  for (size_t i = 1; i < ranks.size(); ++i) {
    request.ranks = ranks[i];
    schema::CollectiveResult& other = *result.add_other_ranks();
    ASSIGN_OR_RETURN(other, scenarios::SimulateCollective(scenario, request, call.options()));
    for (const std::string& warning : other.warnings()) {
      if (std::ranges::count(result.warnings(), warning) == 0) result.add_warnings(warning);
    }
    other.clear_warnings();
    other.clear_scenario();
  }
  call.WarnAll(result.warnings());
  if (call.Has("csv") && ranks.size() > 1) {
    call.out() << CsvWithRanks(result);
  } else if (!call.PrintData(result, "points")) {
    call.out() << CollectiveView(result, call.style());
  }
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
          "where the simulation is slower, flows contend or take longer routes. For n ranks, busbw "
          "is the size over the time, times 2(n-1)/n for all_reduce, and (n-1)/n for all_gather, "
          "reduce_scatter and all_to_all. The size is the gathered buffer for all_gather, and "
          "otherwise one rank's input.",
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
                {.name = "ranks",
                 .value = "N",
                 .help =
                     "Use the first N ranks instead of all. A list 8,64 or a doubling range 8..256 "
                     "times each"}},
      .common = {Common::kSet, Common::kJson, Common::kCsv, Common::kSeed, Common::kThreads,
                 Common::kNoFold, Common::kPerMessage, Common::kReport},
      .examples =
          {"goodputsim collective llama3-405b-16k --op all_reduce --size 8B..8GiB --ranks 256"},
      .run = RunCollective,
  };
}

}  // namespace goodputsim::tools
