// What would make a job fit in memory.
#include "scenarios/simulate/step/memory.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/alignment.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/training_method.h"
#include "sim/base/format.h"
#include "workloads/schedules/schedule.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kMostRemedies = 4;

struct Change {
  std::string setting;
  std::function<void(schema::Job&)> apply;
};
// Ever stronger changes of one key.
using Ladder = std::vector<Change>;

// Gives a degree more ranks at the cost of replicas.
Ladder DegreeLadder(const schema::Job& job, const std::string& name, int64_t now, int64_t most,
                    void (schema::Parallelism::*set)(int64_t)) {
  Ladder ladder;
  for (int64_t factor = 2; job.parallelism().data() % factor == 0 && now * factor <= most;
       factor *= 2) {
    ladder.push_back(
        {absl::StrCat("job.parallelism.", name, "=", now * factor), [=](schema::Job& changed) {
           schema::Parallelism& degrees = *changed.mutable_parallelism();
           (degrees.*set)(now * factor);
           if (name != "expert") degrees.set_data(std::max<int64_t>(1, degrees.data() / factor));
           degrees.clear_expert_tensor();
           if (name == "tensor" && now == 1) degrees.clear_sequence();
         }});
  }
  return ladder;
}

std::vector<Ladder> LaddersFor(const schema::Scenario& scenario) {
  const schema::Job& job = scenario.job();
  const schema::Parallelism& degrees = job.parallelism();
  std::vector<Ladder> ladders;
  if (!job.flash_attention()) {
    ladders.push_back(
        {{"job.flash_attention=true", [](schema::Job& j) { j.set_flash_attention(true); }}});
  }
  if (job.schedule() == workloads::GPipe().name) {
    ladders.push_back({{"job.schedule=1f1b", [](schema::Job& j) { j.set_schedule("1f1b"); }}});
  }
  if (!degrees.sequence() && degrees.tensor() > 1) {
    ladders.push_back({{"job.parallelism.sequence=true",
                        [](schema::Job& j) { j.mutable_parallelism()->set_sequence(true); }}});
  }
  if (!job.framework().fused_loss()) {
    ladders.push_back({{"job.framework.fused_loss=true",
                        [](schema::Job& j) { j.mutable_framework()->set_fused_loss(true); }}});
  }
  ladders.emplace_back();
  for (int64_t size = job.micro_batch() / 2; size >= 1; size /= 2) {
    ladders.back().push_back(
        {absl::StrCat("job.micro_batch=", size), [=](schema::Job& j) { j.set_micro_batch(size); }});
  }
  ladders.emplace_back();
  for (int64_t zero = degrees.zero() + 1; zero <= 3; ++zero) {
    ladders.back().push_back({absl::StrCat("job.parallelism.zero=", zero), [=](schema::Job& j) {
                                j.mutable_parallelism()->set_zero(zero);
                                if (zero == 3 && j.framework().overlaps_only_zero3())
                                  j.mutable_overlap()->clear_parameter();
                              }});
  }
  ladders.emplace_back();
  for (const char* mode : {"selective", "full"}) {
    ladders.back().push_back(
        {absl::StrCat("job.recompute=", mode), [=](schema::Job& j) { j.set_recompute(mode); }});
  }
  using P = schema::Parallelism;
  ladders.push_back(DegreeLadder(job, "tensor", degrees.tensor(),
                                 scenario.cluster().scale_up().domain(), &P::set_tensor));
  ladders.push_back(
      DegreeLadder(job, "expert", degrees.expert(), job.model().experts(), &P::set_expert));
  ladders.push_back(
      DegreeLadder(job, "pipeline", degrees.pipeline(), job.model().layers(), &P::set_pipeline));
  ladders.push_back(
      DegreeLadder(job, "context", degrees.context(), job.sequence_length(), &P::set_context));
  return ladders;
}

Change AlsoOffload(const schema::Job& job, const std::vector<Offloaded>& more) {
  std::vector<std::string> words;
  for (const std::string& word : WordsOf<Offloaded>()) {
    const auto what = ChoiceOf<Offloaded>(word);
    if (Offloads(job, what) || std::ranges::count(more, what) > 0) words.push_back(word);
  }
  const std::string list = absl::StrJoin(words, ",");
  return {absl::StrCat("job.offload=", words.size() > 1 ? absl::StrCat("[", list, "]") : list),
          [=](schema::Job& j) { j.mutable_offload()->Assign(words.begin(), words.end()); }};
}

// These cost much time, or change what is learnt.
std::vector<Ladder> LastResortsFor(const schema::Job& job) {
  using enum Offloaded;
  std::vector<Ladder> ladders = {{AlsoOffload(job, {kActivations}), AlsoOffload(job, {kOptimizer}),
                                  AlsoOffload(job, {kOptimizer, kActivations})}};
  if (job.has_lora()) {
    const std::string& narrow = WordFor(BasePrecision::k4Bit);
    ladders.push_back({{"job.lora.base_precision=" + narrow,
                        [=](schema::Job& j) { j.mutable_lora()->set_base_precision(narrow); }}});
  } else if (ChoiceOf<OptimizerKind>(job.optimizer()) == OptimizerKind::kAdam) {
    const std::string& narrow = WordFor(OptimizerKind::kAdam8Bit);
    ladders.push_back(
        {{"job.optimizer=" + narrow, [=](schema::Job& j) { j.set_optimizer(narrow); }}});
  }
  return ladders;
}

bool SurelyFits(const schema::MemoryResult& memory) {
  return Is(memory.verdict(), MemoryVerdict::kFits);
}

struct Attempt {
  schema::Scenario scenario;
  schema::MemoryResult memory;
};

std::optional<Attempt> Try(const schema::Scenario& from, const topology::Cluster& cluster,
                           const Change& change) {
  Attempt attempt = {from, {}};
  change.apply(*attempt.scenario.mutable_job());
  Warnings ignored;
  if (!ResolveJob(attempt.scenario, ignored).ok() ||
      !CheckAlignment(attempt.scenario, cluster).ok())
    return std::nullopt;
  absl::StatusOr<schema::MemoryResult> memory = EstimateMemory(attempt.scenario);
  if (!memory.ok()) return std::nullopt;
  attempt.memory = *std::move(memory);
  return attempt;
}

// Names the new number of replicas too, as the user's file may fix the old one.
std::string DescribeRemedy(std::vector<std::string> settings, const schema::Scenario& from,
                           const Attempt& to) {
  const int64_t data = to.scenario.job().parallelism().data();
  if (data != from.job().parallelism().data()) {
    settings.push_back(absl::StrCat("job.parallelism.data=", data));
  }
  const std::string on_host =
      to.memory.has_node_host_bytes()
          ? absl::StrCat(", with ", FormatBinaryBytes(to.memory.node_host_bytes()), " on a host")
          : "";
  return absl::StrCat(absl::StrJoin(settings, " and "), " (",
                      FormatBinaryBytes(to.memory.peak_bytes()), on_host, ")");
}

// Takes each ladder in turn as far as it helps, until the job fits.
std::vector<std::string> CombineChanges(const schema::Scenario& resolved,
                                        const topology::Cluster& cluster,
                                        const std::vector<Ladder>& ladders) {
  Attempt best = {resolved, EstimateMemory(resolved).value_or(schema::MemoryResult())};
  std::vector<std::string> settings;
  for (const Ladder& ladder : ladders) {
    const schema::Scenario from = best.scenario;
    const size_t before = settings.size();
    for (const Change& change : ladder) {
      std::optional<Attempt> attempt = Try(from, cluster, change);
      if (!attempt || attempt->memory.peak_bytes() >= best.memory.peak_bytes()) continue;
      best = *std::move(attempt);
      settings.resize(before);
      settings.push_back(change.setting);
      if (SurelyFits(best.memory)) return {DescribeRemedy(settings, resolved, best)};
    }
  }
  return {};
}

std::vector<std::string> SingleChanges(const schema::Scenario& resolved,
                                       const topology::Cluster& cluster,
                                       const std::vector<Ladder>& ladders) {
  std::vector<std::string> remedies;
  for (const Ladder& ladder : ladders) {
    for (const Change& change : ladder) {
      const std::optional<Attempt> attempt = Try(resolved, cluster, change);
      if (!attempt || !SurelyFits(attempt->memory)) continue;
      remedies.push_back(DescribeRemedy({change.setting}, resolved, *attempt));
      break;
    }
    if (remedies.size() == kMostRemedies) break;
  }
  return remedies;
}

}  // namespace

std::vector<std::string> FindMemoryRemedies(const schema::Scenario& resolved,
                                            const topology::Cluster& cluster) {
  std::vector<Ladder> ladders = LaddersFor(resolved);
  std::vector<std::string> remedies = SingleChanges(resolved, cluster, ladders);
  if (remedies.empty()) remedies = CombineChanges(resolved, cluster, ladders);
  if (!remedies.empty()) return remedies;
  const std::vector<Ladder> last_resorts = LastResortsFor(resolved.job());
  remedies = SingleChanges(resolved, cluster, last_resorts);
  ladders.insert(ladders.end(), last_resorts.begin(), last_resorts.end());
  return remedies.empty() ? CombineChanges(resolved, cluster, ladders) : remedies;
}

}  // namespace goodputsim::scenarios
