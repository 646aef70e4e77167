// Chooses the lines of a run that show its steady pace. A line is the mean of all steps since the
// line before, so it goes if any of those is disturbed.
//
// That is so in warm-up (the first line and three steps after each start, and while lines stay
// slow), next after a checkpoint or an evaluation, under the profiler, for a skipped update, and in
// a ramp-up to the last batch size or sequence length.
#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "scenarios/formats/training_logs/log_lines.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kInWarmUp[] = "in warm-up";
constexpr char kInRampUp[] = "in ramp-up";
constexpr int64_t kWarmUpSteps = 3;
// Warm-up goes on for as long as every line is this much slower than the median.
constexpr double kStillWarming = 1.1;
// A shorter interval is within the jitter of the log's clock.
constexpr double kLeastClockedSeconds = 0.05;

struct Interval {
  int64_t first = 0;
  int64_t last = 0;
  const StepLine* line = nullptr;
  const char* skipped = nullptr;  // The reason.
};

std::pair<int64_t, int64_t> BatchOf(const Interval& interval) {
  return {interval.line->global_batch, interval.line->sequence_length};
}

void SkipFor(const char* reason, Interval& interval) {
  if (interval.skipped == nullptr) interval.skipped = reason;
}

std::vector<Interval> IntervalsOf(const RunLines& run) {
  std::vector<Interval> intervals;
  for (const auto& [step, line] : run.steps) {
    intervals.push_back({intervals.empty() ? step : intervals.back().last + 1, step, &line});
  }
  // The first line is a whole interval, unless it is the extra one that follows the first step.
  if (intervals.size() > 1) {
    const int64_t length = intervals.back().last - intervals.back().first + 1;
    if (intervals[0].last % length == 0) intervals[0].first -= length - 1;
  }
  return intervals;
}

void SkipDisturbed(const RunLines& run, std::vector<Interval>& intervals) {
  std::vector<Disturbance> disturbances = run.disturbances;
  std::ranges::stable_sort(disturbances, {}, &Disturbance::first);
  auto next = disturbances.begin();
  Disturbance longest = {.last = -1};  // Of those that have begun.
  const bool from_start = run.start_seen || intervals[0].first <= 1;
  const int64_t warm = intervals[0].first + (from_start ? kWarmUpSteps : 1);
  for (size_t i = 0; i < intervals.size(); ++i) {
    Interval& interval = intervals[i];
    if (interval.first < warm) SkipFor(kInWarmUp, interval);
    for (; next != disturbances.end() && next->first <= interval.last; ++next) {
      if (next->last > longest.last) longest = *next;
    }
    if (longest.last >= interval.first) SkipFor(longest.reason, interval);
    if (interval.line->skipped > 0) SkipFor("with skipped updates", interval);
    if (i > 0 && BatchOf(interval) != BatchOf(intervals[i - 1])) SkipFor(kInRampUp, interval);
  }
}

// Keeps the latest batch that has a steady line, from the first line that is up to speed.
void SkipUnsettled(Trainer trainer, std::vector<Interval>& intervals) {
  const auto latest = std::find_if(intervals.rbegin(), intervals.rend(),
                                   [](const Interval& each) { return each.skipped == nullptr; });
  if (latest == intervals.rend()) return;
  const auto slowness = [&](const Interval& interval) {
    return trainer == Trainer::kMegatron ? interval.line->figure : 1 / interval.line->figure;
  };
  std::vector<double> all;
  for (Interval& interval : intervals) {
    if (BatchOf(interval) != BatchOf(*latest)) SkipFor(kInRampUp, interval);
    if (interval.skipped == nullptr) all.push_back(slowness(interval));
  }
  const double limit = kStillWarming * MedianOf(all);
  for (Interval& interval : intervals) {
    if (interval.skipped == nullptr && slowness(interval) <= limit) break;
    SkipFor(kInWarmUp, interval);
  }
}

// Megatron never resets its peaks, so each rank's largest report holds the others.
std::vector<LoggedMemory> LatestReports(const RunLines& run) {
  // Updates count from the job's beginning: a checkpoint brings Adam's moments with it.
  int64_t skipped = 0;
  int64_t second_update = run.steps.rbegin()->first + 1;
  for (const auto& [step, line] : run.steps) {
    skipped += std::min(line.skipped, step - skipped);
    if (step - skipped >= 2) second_update = std::min(second_update, skipped + 2);
  }
  std::map<int64_t, LoggedMemory> by_rank;
  for (const LoggedMemory& report : run.memory) {
    LoggedMemory& kept = by_rank[report.rank];
    if (report.reserved_bytes + report.allocated_bytes >=
        kept.reserved_bytes + kept.allocated_bytes) {
      kept = report;
    }
  }
  std::vector<LoggedMemory> reports;
  for (auto& [rank, report] : by_rank) {
    const auto step = run.steps.lower_bound(report.step);
    if (step != run.steps.end()) report.global_batch = step->second.global_batch;
    report.before_moments = report.step < second_update;
    reports.push_back(report);
  }
  return reports;
}

// torchtitan resets its peak at each line.
std::vector<LoggedMemory> SteadyPeaks(const std::vector<Interval>& intervals) {
  std::vector<LoggedMemory> peaks;
  for (const auto& [owner, bytes] :
       {std::pair(LoggedMemory::Owner::kFirstStage, &StepLine::first_stage_bytes),
        std::pair(LoggedMemory::Owner::kLastStage, &StepLine::last_stage_bytes)}) {
    LoggedMemory peak = {.owner = owner};
    for (const Interval& interval : intervals) {
      if (interval.skipped != nullptr || interval.line->*bytes <= peak.reserved_bytes) continue;
      peak.reserved_bytes = interval.line->*bytes;
      peak.line = interval.line->line;
    }
    if (peak.reserved_bytes > 0) peaks.push_back(peak);
  }
  return peaks;
}

double TokensPerRank(const std::vector<Interval>& intervals) {
  std::vector<double> tokens;
  for (size_t i = 1; i < intervals.size(); ++i) {
    if (intervals[i].skipped != nullptr) continue;
    const StepLine& line = *intervals[i].line;
    if (line.tokens_per_rank > 0) tokens.push_back(line.tokens_per_rank);
    const std::optional<double>& before_s = intervals[i - 1].line->clock_s;
    if (!line.clock_s || !before_s || *line.clock_s - *before_s < kLeastClockedSeconds) continue;
    tokens.push_back(line.figure * (*line.clock_s - *before_s) /
                     static_cast<double>(intervals[i].last - intervals[i].first + 1));
  }
  return tokens.empty() ? 0 : MedianOf(tokens);
}

// Each rank holds only some of the experts, so those shards cannot be added up.
void AddUpShards(const RunLines& run, LoggedJob& job) {
  if (job.tensor < 1 || job.expert > 1 || std::ssize(run.parameters_by_stage) != job.pipeline ||
      (job.expert == 0 && job.parameters > 0)) {
    return;
  }
  double sum = 0;
  for (const auto& [stage, count] : run.parameters_by_stage) sum += count;
  if (sum == 0) return;
  job.parameters = sum * static_cast<double>(job.tensor);
  job.parameters_by_stage = true;
}

}  // namespace

LoggedRun SteadyRun(const RunLines& lines, Trainer trainer, RecordCounter& records) {
  LoggedRun run;
  run.job = lines.job;
  run.arguments = lines.arguments;
  std::vector<Interval> intervals = IntervalsOf(lines);
  if (!intervals.empty()) SkipDisturbed(lines, intervals);
  SkipUnsettled(trainer, intervals);
  for (const Interval& interval : intervals) {
    if (interval.skipped != nullptr) {
      records.Skip(interval.skipped);
      continue;
    }
    records.Read();
    const StepLine& line = *interval.line;
    if (run.figures.empty()) run.line = line.line;
    run.figures.push_back(line.figure);
    if (line.global_batch > 0) run.job.global_batch = line.global_batch;
    if (line.sequence_length > 0) run.job.sequence_length = line.sequence_length;
  }
  if (run.figures.empty()) {
    records.Skip(kInWarmUp, lines.memory_lines);
    return run;
  }
  records.Read(lines.memory_lines);
  run.memory = trainer == Trainer::kMegatron ? LatestReports(lines) : SteadyPeaks(intervals);
  run.job.tokens_per_rank = TokensPerRank(intervals);
  AddUpShards(lines, run.job);
  return run;
}

}  // namespace goodputsim::scenarios
