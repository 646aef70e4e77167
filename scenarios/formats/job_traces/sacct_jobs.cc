// The jobs in Slurm's accounting.
//
// Slurm gives a requeued job a new submit time and a new record, which -D shows. So each record is
// replayed as a job: it queues again, as it did, and the times held add up to those recorded.
//
// Each part of a heterogeneous job is a job too, and steps are skipped. A MIG slice counts as a
// GPU. If no job has a GPU, each holds its nodes whole. `Priority` is not read: it grows while a
// job waits, so it would favour those that waited longest.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/job_traces/job_cells.h"
#include "scenarios/formats/job_traces/job_collector.h"
#include "scenarios/formats/job_traces/sacct_table.h"

namespace goodputsim::scenarios {
namespace {

struct SacctColumns {
  CsvColumn id, cluster, account, state, priority, nodes, resources;
  CsvColumn submit, eligible, start, end, elapsed, limit;
};

absl::StatusOr<SacctColumns> FindSacctColumns(const Table& table) {
  // The first of the names that the table has, each with the seconds that it counts.
  const auto find = [&](std::initializer_list<std::pair<const char*, double>> names) {
    for (const auto& [name, unit_s] : names) {
      for (size_t column = 0; column < table.columns().size(); ++column) {
        if (SacctFieldName(table.columns()[column]) == name) return CsvColumn{column, unit_s};
      }
    }
    return CsvColumn();
  };
  const SacctColumns found = {.id = find({{"jobid", 0}, {"jobidraw", 0}}),
                              .cluster = find({{"cluster", 0}}),
                              .account = find({{"account", 0}}),
                              .state = find({{"state", 0}}),
                              .priority = find({{"priority", 0}}),
                              .nodes = find({{"allocnodes", 0}, {"nnodes", 0}}),
                              .resources = find({{"alloctres", 0}, {"reqtres", 0}}),
                              .submit = find({{"submit", 0}, {"eligible", 0}}),
                              .eligible = find({{"eligible", 0}}),
                              .start = find({{"start", 0}}),
                              .end = find({{"end", 0}}),
                              .elapsed = find({{"elapsedraw", 1}, {"elapsed", 0}}),
                              .limit = find({{"timelimitraw", 60}, {"timelimit", 0}})};
  const std::pair<const char*, bool> needed[] = {
      {"JobID", found.id.index.has_value()},
      {"Submit", found.submit.index.has_value()},
      {"Elapsed", found.elapsed.index || (found.start.index && found.end.index)},
      {"AllocTRES", found.resources.index || found.nodes.index}};
  for (const auto& [name, is_there] : needed) {
    if (is_there) continue;
    return BadInput("", table.name(), ": the column ", name,
                    " is missing. Export it again: ", kSacctCommand, ".");
  }
  return found;
}

// sacct writes 2,048 as 2K.
std::optional<int64_t> SacctCount(absl::string_view text) {
  const bool kibi = absl::ConsumeSuffix(&text, "K") || absl::ConsumeSuffix(&text, "k");
  double count = 0;
  if (!absl::SimpleAtod(text, &count) || (!kibi && count != std::floor(count))) return std::nullopt;
  if (kibi) count *= 1024;
  if (count >= 0 && count <= kLargestJobSize) return std::llround(count);
  return std::nullopt;
}

// "1-02:03:04", "02:03:04" or, as Slurm's manual has it, minutes and seconds: "03:04".
std::optional<int64_t> SacctSeconds(absl::string_view text) {
  int64_t seconds = 0;
  for (const int64_t unit_s : {1, 60, 3600}) {
    const size_t size = text.size();
    if (size < 2 || !absl::ascii_isdigit(text[size - 2]) || !absl::ascii_isdigit(text[size - 1])) {
      return std::nullopt;
    }
    seconds += (10 * (text[size - 2] - '0') + (text[size - 1] - '0')) * unit_s;
    text.remove_suffix(2);
    if (text.empty() && unit_s > 1) return seconds;
    if (!absl::ConsumeSuffix(&text, unit_s < 3600 ? ":" : "-")) return std::nullopt;
  }
  uint32_t days = 0;
  if (text.size() > 4 || !absl::SimpleAtoi(text, &days)) return std::nullopt;
  return seconds + int64_t{86'400} * days;
}

struct SacctRecord {
  size_t row = 0;
  RawJob job;  // Its accelerators are the GPUs, which may be 0.
  int64_t nodes = 0;
  bool has_ended = true;
  bool is_repeat = false;
};

class SacctReader {
 public:
  SacctReader(const Table& table, const SacctColumns& columns, JobCollector& collector)
      : table_(table), columns_(columns), collector_(collector), clock_(table) {}

  absl::Status Read() {
    for (const CsvColumn& column :
         {columns_.submit, columns_.eligible, columns_.start, columns_.end}) {
      RETURN_IF_ERROR(clock_.Prepare(column, collector_.warnings()));
    }
    records_.reserve(table_.rows());
    for (row_ = 0; row_ < table_.rows(); ++row_) RETURN_IF_ERROR(ReadRow());
    collector_.SetDated(clock_.dated());
    return HandOver();
  }

 private:
  absl::string_view Cell(const CsvColumn& column) const { return CellOf(table_, row_, column); }
  bool StateIs(absl::string_view word) const {
    return absl::StartsWithIgnoreCase(Cell(columns_.state), word);
  }
  bool Lacks(const CsvColumn& time) const { return time.index && NamesNoTime(Cell(time)); }

  absl::Status Skip(absl::string_view reason) {
    collector_.Skip(reason);
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> Span(const CsvColumn& column) const {
    if (const std::optional<int64_t> seconds = SacctSeconds(Cell(column)))
      return *seconds * 1'000'000;
    return SpanMicroseconds(table_, row_, column);
  }

  absl::StatusOr<int64_t> Count(const CsvColumn& column, absl::string_view text) const {
    if (const std::optional<int64_t> count = SacctCount(text)) return *count;
    return table_.Error(row_, column.index.value_or(0),
                        Excerpt(text) + " is not a count. Write one such as 8.");
  }

  // In "cpu=64,gres/gpu=8,gres/gpu:h100=8,node=1" the typed entry repeats the plain one.
  absl::Status ReadSize(SacctRecord& record) const {
    std::optional<int64_t> plain;
    int64_t typed = 0;
    for (const absl::string_view entry :
         absl::StrSplit(Cell(columns_.resources), absl::ByChar(','))) {
      const size_t equals = std::min(entry.find('='), entry.size());
      const absl::string_view name = absl::StripAsciiWhitespace(entry.substr(0, equals));
      const bool is_typed = absl::StartsWithIgnoreCase(name, "gres/gpu:");
      const bool is_plain = absl::EqualsIgnoreCase(name, "gres/gpu");
      if (!is_typed && !is_plain && !absl::EqualsIgnoreCase(name, "node")) continue;
      ASSIGN_OR_RETURN(const int64_t count,
                       Count(columns_.resources, absl::StripPrefix(entry.substr(equals), "=")));
      if (is_plain) plain = count;
      if (is_typed) typed += count;
      if (!is_plain && !is_typed) record.nodes = count;
    }
    record.job.accelerators = plain.value_or(typed);
    if (Cell(columns_.nodes).empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(record.nodes, Count(columns_.nodes, Cell(columns_.nodes)));
    return absl::OkStatus();
  }

  // nullopt if the row does not say. Elapsed is right even where the clocks change.
  absl::StatusOr<std::optional<int64_t>> RuntimeMicroseconds() {
    if (const absl::string_view elapsed = Cell(columns_.elapsed);
        !NamesNoTime(elapsed) && !absl::EqualsIgnoreCase(elapsed, "INVALID")) {
      return Span(columns_.elapsed);
    }
    if (NamesNoTime(Cell(columns_.start)) || NamesNoTime(Cell(columns_.end))) return std::nullopt;
    ASSIGN_OR_RETURN(const int64_t start_us, clock_.Microseconds(row_, columns_.start));
    ASSIGN_OR_RETURN(const int64_t end_us, clock_.Microseconds(row_, columns_.end));
    if (end_us < start_us) return std::nullopt;
    return end_us - start_us;
  }

  absl::Status ReadSubmitAndLimit(RawJob& job) {
    ASSIGN_OR_RETURN(job.submit_us, clock_.Microseconds(row_, columns_.submit));
    // Until then it was held, or waited for another job.
    if (const absl::string_view eligible = Cell(columns_.eligible);
        !NamesNoTime(eligible) && eligible != Cell(columns_.submit)) {
      ASSIGN_OR_RETURN(const int64_t eligible_us, clock_.Microseconds(row_, columns_.eligible));
      job.submit_us = std::max(job.submit_us, eligible_us);
    }
    // UNLIMITED, Partition_Limit or INVALID.
    const absl::string_view limit = Cell(columns_.limit);
    if (limit.empty() || absl::ascii_isalpha(limit[0])) return absl::OkStatus();
    ASSIGN_OR_RETURN(job.limit_us, Span(columns_.limit));
    return absl::OkStatus();
  }

  absl::Status ReadRow() {
    const absl::string_view id = Cell(columns_.id);
    if (id.empty()) {
      return table_.Error(row_, columns_.id.index.value_or(0),
                          "the id is missing. Give one, or remove the row.");
    }
    if (absl::StrContains(id, '.')) return Skip("steps");
    if (Lacks(columns_.start) || StateIs("PENDING")) return Skip(kJobsNeverStarted);
    SacctRecord record = {
        .row = row_,
        .job = {.line = table_.line(row_),
                .name = std::string(id),
                .group = Cell(columns_.account)},
        .has_ended = !Lacks(columns_.end) && !StateIs("RUNNING") && !StateIs("SUSPENDED")};
    RETURN_IF_ERROR(ReadSize(record));
    ASSIGN_OR_RETURN(const std::optional<int64_t> runtime_us, RuntimeMicroseconds());
    if (!runtime_us) {
      collector_.SkipWithoutRuntime();
      return absl::OkStatus();
    }
    // A job that is cancelled while it waits may get that time as its start.
    if (*runtime_us == 0 && record.job.accelerators == 0 &&
        (record.nodes == 0 || (StateIs("CANCELLED") && Cell(columns_.resources).empty()))) {
      return Skip(kJobsNeverStarted);
    }
    record.job.runtime_us = *runtime_us;
    RETURN_IF_ERROR(ReadSubmitAndLimit(record.job));
    records_.push_back(std::move(record));
    return absl::OkStatus();
  }

  // Exports that overlap list a run twice, the first time perhaps before its end. Other records of
  // one id are named "17", "17#2" and so on. Returns how many ids have several runs.
  int64_t TellRunsFromRepeats() {
    struct Tally {
      int32_t records = 0;
      int32_t runs = 0;
    };
    absl::flat_hash_map<absl::string_view, Tally> ids(records_.size());
    for (const SacctRecord& record : records_)
      ++ids[CellOf(table_, record.row, columns_.id)].records;
    if (ids.size() == records_.size()) return 0;
    absl::flat_hash_map<std::array<absl::string_view, 4>, SacctRecord*> runs;
    int64_t requeued = 0;
    for (SacctRecord& record : records_) {
      row_ = record.row;
      Tally& tally = ids[Cell(columns_.id)];
      if (tally.records == 1) continue;
      const auto [run, is_new] = runs.try_emplace(
          {Cell(columns_.cluster), Cell(columns_.id), Cell(columns_.submit), Cell(columns_.start)},
          &record);
      if (is_new) {
        if (++tally.runs > 1) absl::StrAppend(&record.job.name, "#", tally.runs);
        if (tally.runs == 2) ++requeued;
        continue;
      }
      SacctRecord& first = *run->second;
      if (std::pair(record.job.runtime_us, record.has_ended) >
          std::pair(first.job.runtime_us, first.has_ended)) {
        record.job.name = first.job.name;
        first = record;
      }
      record.is_repeat = true;
    }
    collector_.Skip("repeats of another row", static_cast<int64_t>(std::erase_if(
                                                  records_, std::mem_fn(&SacctRecord::is_repeat))));
    return requeued;
  }

  absl::Status HandOver() {
    const bool has_gpus = std::ranges::any_of(
        records_, [](const SacctRecord& record) { return record.job.accelerators > 0; });
    const int64_t requeued = TellRunsFromRepeats();
    int64_t running = 0;
    collector_.Reserve(records_.size());
    for (SacctRecord& record : records_) {
      if (!has_gpus) record.job.accelerators = record.nodes * collector_.accelerators_per_node();
      if (record.job.accelerators == 0) {
        collector_.Skip(has_gpus ? kJobsWithoutGpu : "without a node");
        continue;
      }
      running += record.has_ended ? 0 : 1;
      RETURN_IF_ERROR(collector_.Add(std::move(record.job)));
    }
    if (has_gpus) {
      collector_.WarnOfUntriedFormat("sacct's output with GPUs");
    } else {
      collector_.Warn("no job has gres/gpu in AllocTRES, so each holds its nodes whole.");
    }
    if (has_gpus && SacctFieldName(table_.columns()[*columns_.resources.index]) == "reqtres") {
      collector_.Warn("AllocTRES is missing, so jobs hold the GPUs that they asked for.");
    }
    collector_.WarnOfJobs(running, "not ended. Such jobs run for their Elapsed so far.");
    collector_.WarnOfJobs(requeued, "run more than once. Each run is replayed as a job.");
    if (columns_.priority.index) {
      collector_.Warn("Priority is not read, since Slurm's figure holds the wait that a job had.");
    }
    return absl::OkStatus();
  }

  const Table& table_;
  const SacctColumns& columns_;
  JobCollector& collector_;
  JobClock clock_;
  size_t row_ = 0;
  std::vector<SacctRecord> records_;
};

}  // namespace

absl::Status ReadSacctJobs(absl::string_view text, JobCollector& collector) {
  ASSIGN_OR_RETURN(const Table table, ParseSacctTable(text, collector));
  ASSIGN_OR_RETURN(const SacctColumns columns, FindSacctColumns(table));
  collector.Skip(kRowsOfNoJob, table.rows_passed_over());
  return SacctReader(table, columns, collector).Read();
}

}  // namespace goodputsim::scenarios
