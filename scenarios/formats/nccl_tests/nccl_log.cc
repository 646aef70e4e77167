#include "scenarios/formats/nccl_tests/nccl_log.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/simulate/collective.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

using Words = std::span<const absl::string_view>;

struct LogRow {
  int line = 0;
  int64_t size = 0;
  double parts = 0;  // The size over count x element size: 1, or the number of ranks.
  bool reduces = false;
  bool rooted = false;
  double time_us = 0;
  double algbw = 0;
  double busbw = 0;
  bool checked = false;
  bool checked_in_place = false;
};

struct LogTable {
  std::string named_op;
  std::map<int64_t, std::string> hosts;  // By rank.
  std::vector<LogRow> rows;
};

// 0 if the word is not a data type.
int ElementBytes(absl::string_view type) {
  constexpr std::pair<const char*, int> kTypes[] = {
      {"int8", 1},     {"uint8", 1},   {"char", 1},   {"f8e4m3", 1}, {"f8e5m2", 1}, {"half", 2},
      {"bfloat16", 2}, {"float16", 2}, {"int", 4},    {"int32", 4},  {"uint32", 4}, {"float", 4},
      {"float32", 4},  {"int64", 8},   {"uint64", 8}, {"double", 8}, {"float64", 8}};
  for (const auto& [name, bytes] : kTypes) {
    if (type == name) return bytes;
  }
  return 0;
}

bool ReadFigure(absl::string_view word, double& value) {
  return absl::SimpleAtod(absl::StrReplaceAll(word, {{",", "."}}), &value) &&
         std::isfinite(value) && value >= 0;
}

// A row is "size count type [redop] [root] time algbw busbw [errors] ...", after any tags.
absl::StatusOr<std::optional<LogRow>> ReadRow(Words words) {
  LogRow row;
  int64_t count = 0;
  size_t at = 2;
  while (at < words.size() &&
         !(ElementBytes(words[at]) > 0 && absl::SimpleAtoi(words[at - 2], &row.size) &&
           absl::SimpleAtoi(words[at - 1], &count))) {
    ++at;
  }
  if (at >= words.size()) return std::nullopt;
  if (count > 0)
    row.parts =
        static_cast<double>(row.size) / static_cast<double>(count) / ElementBytes(words[at]);
  Words rest = words.subspan(at + 1);
  if (!rest.empty() && absl::ascii_isalpha(rest[0][0])) {
    row.reduces = rest[0] != "none";
    rest = rest.subspan(1);
  }
  // A root is a whole number, but so is a long time. Without a root, 8 columns are left, or 6.
  if (int root = 0;
      rest.size() != 8 && rest.size() != 6 && !rest.empty() && absl::SimpleAtoi(rest[0], &root)) {
    row.rooted = root >= 0;
    rest = rest.subspan(1);
  }
  if (rest.size() < 3 || row.size < 0 || !ReadFigure(rest[0], row.time_us) ||
      !ReadFigure(rest[1], row.algbw) || !ReadFigure(rest[2], row.busbw)) {
    return absl::InvalidArgumentError(
        "this row lacks its time, algbw and busbw. Remove it if the log was cut off.");
  }
  // algbw is printed to two decimals, and the time to four digits or more.
  const double algbw = static_cast<double>(row.size) / row.time_us / 1e3;
  if (row.size > 0 && (row.time_us < 0.01 || row.time_us > 1e10 ||
                       std::fabs(algbw - row.algbw) > 0.011 + 0.02 * row.algbw)) {
    return absl::InvalidArgumentError(
        "size over time is not this row's algbw, so the row is damaged. Remove it.");
  }
  row.checked = rest.size() >= 8 && rest[3] != "n/a";
  row.checked_in_place = rest.size() >= 8 && rest[7] != "n/a";
  return row;
}

std::string OperationNamedIn(absl::string_view program) {
  const std::string letters =
      absl::StrReplaceAll(program, {{"_perf", ""}, {"_mpi", ""}, {"_", ""}});
  for (const std::string& op : OperationNames()) {
    if (letters == absl::StrReplaceAll(op, {{"_", ""}})) return op;
  }
  return std::string(program);
}

// Notes what a line that is no row says of the next table. Returns whether it begins one.
bool ReadHeading(Words words, LogTable& next) {
  const auto after = [&](absl::string_view word) {
    const auto found = std::ranges::find(words, word);
    return found == words.end() || found + 1 == words.end() ? absl::string_view() : *(found + 1);
  };
  if (int64_t rank = 0;
      absl::SimpleAtoi(after("rank"), &rank) && !after("pid").empty() && !after("on").empty()) {
    next.hosts[rank] = std::string(after("on"));
    return true;
  }
  if (after("test") == "starting:" && !after("starting:").empty()) {
    next.named_op = OperationNamedIn(after("starting:"));
    return true;
  }
  return !after("nthread").empty() || after("size") == "count";
}

absl::StatusOr<std::vector<LogTable>> ReadTables(absl::string_view text, absl::string_view name) {
  std::vector<LogTable> tables;
  LogTable next;
  bool headed = true;
  int number = 0;
  for (const absl::string_view original : absl::StrSplit(text, '\n')) {
    ++number;
    const std::string line = absl::AsciiStrToLower(original);
    if (absl::StrContains(line, "nccl info") || absl::StrContains(line, "nccl warn")) continue;
    const std::vector<absl::string_view> words = absl::StrSplit(
        line, absl::ByAnyChar(absl::StrContains(line, "stdout>") ? " \t;|#>" : " \t;|#"),
        absl::SkipEmpty());
    std::vector<absl::string_view> untagged = words;
    for (absl::string_view& word : untagged) absl::ConsumePrefix(&word, ":");
    std::erase(untagged, "");
    absl::StatusOr<std::optional<LogRow>> row = ReadRow(untagged);
    if (!row.ok()) return BadInput("", name, ":", number, ": ", row.status().message());
    if (!row->has_value()) {
      headed = ReadHeading(untagged, next) || headed;
    } else if ((*row)->size > 0) {
      if (std::exchange(headed, false)) tables.push_back(std::exchange(next, {}));
      (*row)->line = number;
      tables.back().rows.push_back(**row);
    }
  }
  return tables;
}

// `best` is the row with the most digits in busbw over algbw.
void InferOperation(const LogRow& best, NcclRun& run) {
  if (best.parts > 1.5) {
    // all_to_all cannot check its in-place run.
    run.op = best.reduces                             ? "reduce_scatter"
             : best.checked && !best.checked_in_place ? "all_to_all"
                                                      : "all_gather";
    if (!best.reduces && !best.checked) run.could_also_be = "all_to_all";
  } else if (best.rooted && best.busbw < 1.1 * best.algbw) {
    run.op = best.reduces ? "reduce" : "broadcast";
  } else if (best.busbw > 1.1 * best.algbw) {
    run.op = "all_reduce";
  } else if (run.ranks > 2 || (best.checked && !best.checked_in_place)) {
    run.op = "send_recv";
  } else {
    run.op = "all_reduce";
    if (!best.checked) run.could_also_be = "send_recv";
  }
}

absl::StatusOr<NcclRun> Interpret(const LogTable& table, absl::string_view name,
                                  const NcclLogHints& hints) {
  NcclRun run;
  run.line = table.rows.front().line;
  const auto refuse = [&](const auto&... message) {
    return BadInput("", name, ":", run.line, ": ", message...);
  };
  const LogRow& best = *std::ranges::max_element(table.rows, {}, &LogRow::algbw);
  std::map<std::string, int> host_numbers;
  for (const auto& [rank, host] : table.hosts) {
    if (rank != run.ranks++)
      return refuse("the device list lacks rank ", run.ranks - 1,
                    ". Give the whole log, or only its table.");
    run.host_of_rank.push_back(host_numbers.emplace(host, host_numbers.size()).first->second);
  }
  if (run.ranks == 0)
    run.ranks =
        best.parts > 1.5 ? std::llround(std::min(best.parts, 1e12)) : hints.ranks.value_or(0);

  run.op = table.named_op.empty() ? hints.op : table.named_op;
  if (run.op.empty()) InferOperation(best, run);
  if (std::ranges::count(OperationNames(), run.op) == 0)
    return refuse("goodputsim has no operation ", run.op, ". Leave this run out.");

  // Both bandwidths are rounded to two decimals.
  const auto fits = [&](int64_t ranks) {
    return ranks >= 2 && ranks <= kMaxRanks &&
           std::fabs(best.algbw * BusFactor(run.op, ranks) - best.busbw) <= 0.016;
  };
  if (run.ranks == 0 && run.op == "all_reduce") {
    const int64_t implied =
        std::llround(2 * best.algbw / std::max(2 * best.algbw - best.busbw, 1e-6));
    run.ranks = fits(hints.likely_ranks)                 ? hints.likely_ranks
                : fits(implied - 1) || fits(implied + 1) ? 0
                                                         : implied;
  }
  if (run.ranks == 0)
    return refuse("the log does not say on how many ranks it ran. Give --ranks N.");
  if (run.ranks == 1)
    return refuse("this run has one rank, and so says nothing of the network. Leave it out.");
  if (!fits(run.ranks)) {
    return refuse("busbw over algbw does not fit ", run.op, " on ", run.ranks,
                  " ranks. Check --op and --ranks, and that the device list is whole.");
  }
  for (const LogRow& row : table.rows) run.rows.push_back({Bytes(row.size), row.time_us / 1e6});
  std::ranges::sort(run.rows, {},
                    [](const NcclRun::Row& row) { return std::pair(row.size, row.time_s); });
  return run;
}

}  // namespace

absl::StatusOr<std::vector<NcclRun>> ParseNcclLog(absl::string_view text, absl::string_view name,
                                                  const NcclLogHints& hints) {
  ASSIGN_OR_RETURN(const std::vector<LogTable> tables, ReadTables(text, name));
  if (tables.empty()) {
    return BadInput("", name,
                    ": there are no measurements here. Give the output of nccl-tests, or a CSV "
                    "table of steps with a step_time column.");
  }
  std::vector<NcclRun> runs;
  for (const LogTable& table : tables) {
    ASSIGN_OR_RETURN(runs.emplace_back(), Interpret(table, name, hints));
  }
  return runs;
}

}  // namespace goodputsim::scenarios
