#include "tools/report/ranks.h"

#include <algorithm>
#include <cstdint>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::tools {
namespace {

constexpr char kRanksFlag[] = "--trace-ranks";
// About 2 GB of JSON, which is more than Perfetto holds in a browser.
constexpr double kMaxTracedOperations = 2e7;

std::vector<RankId> PipelineOf(const sim::Workload& workload, RankId rank) {
  std::vector<std::vector<RankId>> neighbours(workload.ranks.size());
  for (size_t group = 0; group < workload.group_count(); ++group) {
    const auto members = workload.MembersOf(group);
    if (members.size() != 2) continue;
    if (workload.PortOf(members[0]).activity != sim::Activity::kPipelineComm) continue;
    neighbours[Index(members[0].rank)].push_back(members[1].rank);
    neighbours[Index(members[1].rank)].push_back(members[0].rank);
  }
  std::vector<RankId> pipeline = {rank};
  std::set<RankId> seen = {rank};
  for (size_t i = 0; i < pipeline.size(); ++i) {
    for (const RankId next : neighbours[Index(pipeline[i])]) {
      if (seen.insert(next).second) pipeline.push_back(next);
    }
  }
  return pipeline;
}

absl::StatusOr<std::pair<int64_t, int64_t>> ParseRankRange(absl::string_view item, int64_t ranks) {
  if (absl::AsciiStrToLower(item) == "all") return std::pair<int64_t, int64_t>(0, ranks - 1);
  const std::vector<absl::string_view> ends = absl::StrSplit(item, absl::MaxSplits('-', 1));
  int64_t first = 0;
  int64_t last = 0;
  if (!absl::SimpleAtoi(ends.front(), &first) || !absl::SimpleAtoi(ends.back(), &last) ||
      last < first) {
    return BadInput(kRanksFlag,
                    absl::StrCat("\"", item, "\" is neither a rank nor a rising range. ",
                                 "Write a list such as 0,8,16-23, or all."));
  }
  if (last >= ranks) {
    return BadInput(kRanksFlag, absl::StrCat("there is no rank ", last, ". The job has ranks 0 to ",
                                             ranks - 1, "."));
  }
  return std::pair(first, last);
}

double OperationsOf(const sim::Program& program) {
  double operations = 0;
  for (const std::vector<sim::Call>& stream : program.streams) {
    for (const sim::Call& call : stream) {
      operations += static_cast<double>(program.blocks[call.block].operations.size()) * call.repeat;
    }
  }
  return operations;
}

absl::Status CheckTraceSize(const sim::Workload& workload, const std::vector<RankId>& ranks) {
  std::vector<double> by_program;
  by_program.reserve(workload.programs.size());
  for (const sim::Program& program : workload.programs) by_program.push_back(OperationsOf(program));
  double operations = 0;
  for (const RankId rank : ranks) operations += by_program[workload.ranks[Index(rank)].program];
  if (operations <= kMaxTracedOperations) return absl::OkStatus();
  return BadInput(
      kRanksFlag,
      absl::StrCat("a trace of ", FormatCount(std::ssize(ranks)), " ranks would hold ",
                   FormatLargeCount(operations), " operations, and Perfetto opens about ",
                   FormatLargeCount(kMaxTracedOperations),
                   ". Name fewer ranks, or trace a step with fewer microbatches."));
}

}  // namespace

std::vector<RankId> RepresentativeRanks(const sim::Workload& workload) {
  if (workload.ranks.empty()) return {};
  const auto slowest = std::ranges::max_element(workload.ranks, {}, [](const sim::Rank& rank) {
    return std::pair(rank.slowdown, rank.load);
  });
  std::vector<RankId> ranks =
      PipelineOf(workload, MakeId<RankId>(slowest - workload.ranks.begin()));
  const auto program_of = [&](RankId rank) { return workload.ranks[Index(rank)].program; };
  std::vector<bool> shown(workload.programs.size());
  for (const RankId rank : ranks) shown[program_of(rank)] = true;
  for (size_t rank = 0; rank < workload.ranks.size(); ++rank) {
    if (shown[workload.ranks[rank].program]) continue;
    shown[workload.ranks[rank].program] = true;
    ranks.push_back(MakeId<RankId>(rank));
  }
  std::ranges::sort(ranks, {}, [&](RankId rank) { return std::pair(program_of(rank), rank); });
  return ranks;
}

absl::StatusOr<std::vector<RankId>> TracedRanks(const sim::Workload& workload,
                                                absl::string_view list) {
  std::vector<RankId> ranks;
  if (list.empty()) {
    ranks = RepresentativeRanks(workload);
    ranks.resize(std::min(ranks.size(), kMaxRanksDrawn));
  } else {
    std::vector<bool> named(workload.ranks.size());
    for (const absl::string_view item : absl::StrSplit(list, ',')) {
      ASSIGN_OR_RETURN(const auto range,
                       ParseRankRange(absl::StripAsciiWhitespace(item), std::ssize(named)));
      std::fill(named.begin() + range.first, named.begin() + range.second + 1, true);
    }
    for (size_t rank = 0; rank < named.size(); ++rank) {
      if (named[rank]) ranks.push_back(MakeId<RankId>(rank));
    }
  }
  RETURN_IF_ERROR(CheckTraceSize(workload, ranks));
  std::ranges::sort(ranks);
  return ranks;
}

}  // namespace goodputsim::tools
