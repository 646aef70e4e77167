// Megatron's two ways to grow the batch during a run, as job.phases.
//
// A ramp of more than 63 steps is coarsened. With no length given, the last batch is assumed to run
// as long as all before it.
#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/number.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kMostImportedPhases = 64;

struct BatchFrom {
  double tokens;
  int64_t batch;
};
// In order, from 0 tokens on. Empty if the flag cannot be read.
using Batches = std::vector<BatchFrom>;

// "250B".
std::optional<double> TokenThreshold(absl::string_view text) {
  if (text.empty()) return std::nullopt;
  const size_t suffix = absl::string_view("KMBT").find(absl::ascii_toupper(text.back()));
  const bool scaled = suffix != absl::string_view::npos;
  if (scaled) text.remove_suffix(1);
  double value = 0;
  if (!absl::SimpleAtod(text, &value) || !(value >= 0 && value < 1e19)) return std::nullopt;
  return std::floor(value * (scaled ? std::pow(1e3, static_cast<double>(suffix + 1)) : 1));
}

// "0:16 1B:1024".
Batches StepsOfSchedule(const std::string& text) {
  Batches batches;
  for (const absl::string_view entry :
       absl::StrSplit(text, absl::ByAnyChar(" ,"), absl::SkipEmpty())) {
    const std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(entry, ':');
    const std::optional<double> tokens = TokenThreshold(parts.first);
    const std::optional<double> batch = TokenThreshold(parts.second);
    if (!tokens || !batch || *batch < 1 || *batch > 1e15) return {};
    batches.push_back({*tokens, std::llround(*batch)});
  }
  std::ranges::stable_sort(batches, {}, &BatchFrom::tokens);
  const bool repeats = std::ranges::adjacent_find(batches, {}, &BatchFrom::tokens) != batches.end();
  const bool too_many = std::ssize(batches) > kMostImportedPhases;
  return batches.empty() || batches[0].tokens > 0 || repeats || too_many ? Batches() : batches;
}

// "16 8 300000": from 16 by steps of 8 to the full batch, evenly over 300,000 sequences. Of too
// many steps, each run of neighbours takes the batch of its middle one.
Batches StepsOfRamp(const std::string& text, int64_t full, double sequence, Draft& draft) {
  std::vector<int64_t> values;
  for (const absl::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(" ,[]'\""), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(word, &values.emplace_back()) || values.back() < 1) return {};
  }
  if (values.size() != 3 || values[0] > full || (full - values[0]) % values[1] != 0) return {};
  const int64_t steps = (full - values[0]) / values[1];
  if (steps == 0) return {{0, full}};
  const double tokens = static_cast<double>(values[2]) * sequence;
  const int64_t joined = (steps + kMostImportedPhases - 2) / (kMostImportedPhases - 1);
  if (joined > 1) {
    draft.NotModelled(absl::StrCat("each of the ", steps, " steps of --rampup-batch-size"), "time",
                      absl::StrCat("every ", joined, " of them make one phase"));
  }
  Batches batches;
  for (int64_t step = 0; step < steps; step += joined) {
    const int64_t middle = step + std::min(joined, steps - step) / 2;
    batches.push_back({std::floor(tokens * static_cast<double>(step) / static_cast<double>(steps)),
                       values[0] + middle * values[1]});
  }
  batches.push_back({tokens, full});
  return batches;
}

// A step takes the batch that holds at its start. The phase in which the run ends takes the rest.
void WritePhases(const Batches& batches, double sequence, const std::string& flag, Draft& draft) {
  const std::optional<int64_t> all_steps = draft.FindCount("job.steps");
  double all_tokens = 0;
  if (!all_steps && !absl::SimpleAtod(draft.Find("job.tokens").value_or(""), &all_tokens) &&
      batches.size() > 1) {
    all_tokens = 2 * batches.back().tokens;
    draft.Assume("job.tokens", WriteNumber(all_tokens),
                 "no flag gives the length; the last batch runs as long as all before it");
  }
  std::string phases;
  double tokens = 0;
  double steps = 0;
  size_t last = 0;
  for (; last + 1 < batches.size(); ++last) {
    const double each = static_cast<double>(batches[last].batch) * sequence;
    const double own = std::ceil((batches[last + 1].tokens - tokens) / each);
    if (own <= 0) continue;
    tokens += own * each;
    steps += own;
    if (all_steps ? steps >= static_cast<double>(*all_steps) : tokens >= all_tokens) break;
    absl::StrAppend(&phases, "\n    - {",
                    all_steps ? "steps: " : "tokens: ", WriteNumber(all_steps ? own : own * each),
                    ", global_batch: ", batches[last].batch, "}");
  }
  draft.Remove("job.microbatches");
  draft.Set("job.global_batch", batches[last].batch, "the last batch of " + flag);
  if (phases.empty()) return;
  draft.Set("job.phases", absl::StrCat(phases, "\n    - {global_batch: ", batches[last].batch, "}"),
            flag == "--rampup-batch-size" ? flag + ", which Megatron-Core 0.20 ignores" : flag);
}

}  // namespace

void BatchSchedule(FlagReader& flags, Draft& draft) {
  const FlagReader::Reading<std::string> text =
      flags.Joined({"--step-batch-size-schedule", "--rampup-batch-size"});
  if (!text.given()) return;
  const bool ramps = text.flag == "--rampup-batch-size";
  const auto sequence = static_cast<double>(draft.FindCount("job.sequence_length").value_or(0));
  const int64_t full = draft.FindCount("job.global_batch").value_or(0);
  const Batches batches = ramps ? StepsOfRamp(text.value.value_or(""), full, sequence, draft)
                                : StepsOfSchedule(text.value.value_or(""));
  if (!batches.empty() && sequence > 0) return WritePhases(batches, sequence, text.flag, draft);
  flags.NotModelled(text.flag, "traffic and time", "it could not be read, so the batch is fixed");
  if (ramps) return;
  draft.Remove("job.microbatches");
  draft.FillIn("job.global_batch", "the last batch of " + text.flag);
}

}  // namespace goodputsim::scenarios
