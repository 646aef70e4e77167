#include "scenarios/simulate/resolve_phases.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kMostStepsInPhase = 1e15;

std::string KeyOfPhase(size_t phase) { return absl::StrCat("job.phases[", phase, "]"); }

// Keys that suit only the job's own degrees are dropped, and the job keeps its ranks.
void ChangeDegrees(const schema::PhaseParallelism& changes, schema::Parallelism& degrees) {
  const auto replica = [&] { return degrees.tensor() * degrees.context() * degrees.pipeline(); };
  const auto ranks = static_cast<double>(replica()) * static_cast<double>(degrees.data());
  if (changes.has_pipeline() || changes.has_virtual_stages() || changes.layers_per_stage_size() > 0)
    degrees.clear_layers_per_stage();
  if (changes.has_tensor() || changes.has_expert()) degrees.clear_expert_tensor();
  if (changes.has_zero() && changes.zero() == 0) degrees.clear_shard_group();
  if (changes.order_size() > 0) degrees.clear_order();
  degrees.MergeFromString(changes.SerializeAsString());
  if (degrees.has_data() && !changes.has_data()) {
    degrees.set_data(
        static_cast<int64_t>(std::clamp(ranks / static_cast<double>(replica()), 1.0, 1e8)));
  }
}

absl::Status SetLengths(schema::Job& job, std::vector<ResolvedPhase>& phases) {
  double tokens = 0;
  double steps = 0;
  double asked_tokens = 0;  // Before they are rounded up to whole steps.
  for (int i = 0; i < job.phases_size(); ++i) {
    const schema::Phase& phase = job.phases(i);
    const double each = TokensPerStep(phases[i].job);
    const double own = phase.has_steps()    ? static_cast<double>(phase.steps())
                       : phase.has_tokens() ? std::ceil(phase.tokens() / each)
                       : job.has_steps()    ? static_cast<double>(job.steps()) - steps
                                            : std::ceil((job.tokens() - tokens) / each);
    if (own < 1) {
      return BadInput(job.has_steps() ? "job.steps" : "job.tokens", "the other phases take ",
                      FormatLargeCount(job.has_steps() ? steps : tokens),
                      ", which leaves the last none. Raise it, or shorten them.");
    }
    if (own > kMostStepsInPhase) return BadInput(KeyOfPhase(i), "it is too long. Shorten it.");
    phases[i].job.set_steps(static_cast<int64_t>(own));
    asked_tokens += phase.has_tokens() ? phase.tokens() : own * each;
    tokens += own * each;
    steps += own;
  }
  if (job.length_case() == schema::Job::LENGTH_NOT_SET) job.set_tokens(asked_tokens);
  if (job.phases().rbegin()->length_case() == schema::Phase::LENGTH_NOT_SET)
    return absl::OkStatus();
  const double given = job.has_steps() ? static_cast<double>(job.steps()) : job.tokens();
  const double sum = job.has_steps() ? steps : asked_tokens;
  if (std::fabs(given - sum) <= 1e-9 * sum) return absl::OkStatus();
  return BadInput(job.has_steps() ? "job.steps" : "job.tokens", "it is ", FormatLargeCount(given),
                  ", but the phases add up to ", FormatLargeCount(sum), ". Set it to null, or ",
                  "leave out the last phase's length, which is then what is left.");
}

}  // namespace

absl::Status CheckPhases(const schema::Job& job) {
  if (!KindOf(job).derived) {
    return BadInput("job.phases", "only a job with a model says how its step changes with the ",
                    "batch and the context. Give job.model, or remove the phases.");
  }
  if (job.phases_size() > kMostPhases) {
    return BadInput("job.phases", "there are ", job.phases_size(), ", and the limit is ",
                    kMostPhases, ". Join some of them.");
  }
  if (job.has_duration()) {
    return BadInput("job.duration", "phases end after tokens or steps. Remove it.");
  }
  for (int i = 0; i < job.phases_size(); ++i) {
    const bool takes_rest = i + 1 == job.phases_size() && (job.has_tokens() || job.has_steps());
    if (job.phases(i).length_case() != schema::Phase::LENGTH_NOT_SET || takes_rest) continue;
    return BadInput(KeyOfPhase(i), "it has no length. Give it tokens or steps. Only the last ",
                    "phase may take what is left of job.tokens or job.steps.");
  }
  return absl::OkStatus();
}

absl::Status MeasurePhases(schema::Job& job, std::vector<ResolvedPhase>& phases) {
  RETURN_IF_ERROR(SetLengths(job, phases));
  std::ranges::max_element(phases, {}, [](const ResolvedPhase& phase) {
    return static_cast<double>(phase.job.steps()) * TokensPerStep(phase.job);
  })->main = true;
  return absl::OkStatus();
}

schema::Job JobInPhase(const schema::Job& job, const schema::Phase& phase) {
  schema::Job own = job;
  own.clear_phases();
  own.clear_length();
  if (phase.has_sequence_length()) own.set_sequence_length(phase.sequence_length());
  if (phase.has_global_batch()) own.set_global_batch(phase.global_batch());
  if (phase.has_microbatches()) own.set_microbatches(phase.microbatches());
  if (phase.has_micro_batch()) own.set_micro_batch(phase.micro_batch());
  if (phase.has_recompute()) own.set_recompute(phase.recompute());
  if (phase.has_schedule()) own.set_schedule(phase.schedule());
  if (phase.has_overlap()) own.mutable_overlap()->MergeFrom(phase.overlap());
  if (phase.has_parallelism()) ChangeDegrees(phase.parallelism(), *own.mutable_parallelism());
  return own;
}

void SetDifferences(const schema::Job& job, const schema::Job& own, schema::Phase& phase) {
  schema::Phase changes;
  if (phase.has_name()) changes.set_name(phase.name());
  if (phase.has_tokens()) changes.set_tokens(phase.tokens());
  if (phase.has_steps()) changes.set_steps(phase.steps());
  if (own.sequence_length() != job.sequence_length())
    changes.set_sequence_length(own.sequence_length());
  if (own.has_global_batch() && own.global_batch() != job.global_batch())
    changes.set_global_batch(own.global_batch());
  if (own.has_microbatches() && own.microbatches() != job.microbatches())
    changes.set_microbatches(own.microbatches());
  if (own.micro_batch() != job.micro_batch()) changes.set_micro_batch(own.micro_batch());
  if (own.recompute() != job.recompute()) changes.set_recompute(own.recompute());
  if (own.schedule() != job.schedule()) changes.set_schedule(own.schedule());
  if (own.overlap().SerializeAsString() != job.overlap().SerializeAsString())
    *changes.mutable_overlap() = own.overlap();
  const schema::Parallelism& degrees = own.parallelism();
  if (degrees.SerializeAsString() != job.parallelism().SerializeAsString()) {
    changes.mutable_parallelism()->ParseFromString(degrees.SerializeAsString());
    if (job.parallelism().has_shard_group() && !degrees.has_shard_group() && degrees.zero() > 0)
      changes.mutable_parallelism()->set_shard_group(degrees.context() * degrees.data());
  }
  phase = std::move(changes);
}

absl::StatusOr<std::vector<ResolvedPhase>> ResolvePhases(schema::Scenario& scenario,
                                                         const JobResolver& resolve,
                                                         Warnings& warnings) {
  schema::Job written = scenario.job();
  RETURN_IF_ERROR(CheckPhases(written));
  std::vector<ResolvedPhase> phases;
  std::vector<Warnings> by_phase;
  for (const schema::Phase& phase : written.phases()) {
    *scenario.mutable_job() = JobInPhase(written, phase);
    absl::StatusOr<JobMaker> make = resolve(scenario, by_phase.emplace_back());
    if (!make.ok()) return InPhase(make.status(), phases.size());
    phases.push_back({phase.has_name() ? phase.name() : absl::StrCat("phase ", phases.size() + 1),
                      scenario.job(), *std::move(make)});
  }
  AddPhaseWarnings(by_phase, warnings);
  RETURN_IF_ERROR(MeasurePhases(written, phases));
  const ResolvedPhase& main = *std::ranges::find_if(phases, &ResolvedPhase::main);
  schema::Job& job = *scenario.mutable_job() = main.job;
  written.has_steps() ? job.set_steps(written.steps()) : job.set_tokens(written.tokens());
  *job.mutable_phases() = written.phases();
  for (int i = 0; i < job.phases_size(); ++i)
    SetDifferences(main.job, phases[i].job, *job.mutable_phases(i));
  return phases;
}

absl::Status InPhase(const absl::Status& status, size_t phase) {
  const std::string key = KeyOf(status);
  if (key.empty()) return status;
  return BadInput(KeyOfPhase(phase), key, ": ", status.message());
}

void AddPhaseWarnings(const std::vector<Warnings>& by_phase, Warnings& warnings) {
  Warnings order;
  std::map<std::string, std::vector<size_t>> numbers;
  for (size_t i = 0; i < by_phase.size(); ++i) {
    for (const std::string& warning : by_phase[i]) {
      std::vector<size_t>& own = numbers[warning];
      if (own.empty()) order.push_back(warning);
      if (own.empty() || own.back() != i + 1) own.push_back(i + 1);
    }
  }
  for (const std::string& warning : order) {
    const std::vector<size_t>& own = numbers[warning];
    warnings.push_back(own.size() == by_phase.size()
                           ? warning
                           : absl::StrCat(own.size() > 1 ? "Phases " : "Phase ",
                                          absl::StrJoin(own, ", "), ": ", warning));
  }
}

}  // namespace goodputsim::scenarios
