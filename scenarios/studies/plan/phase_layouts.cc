#include "scenarios/studies/plan/phase_layouts.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "scenarios/schema/choices.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/simulate/step/conditions.h"
#include "scenarios/simulate/step/memory.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// The leader's job with the phase's batch, if that is all they differ in and it fits.
std::optional<schema::Job> OnLayoutOf(schema::Scenario leader, const schema::Job& main,
                                      schema::Job phase) {
  leader.mutable_job()->set_global_batch(phase.global_batch());
  phase.set_global_batch(main.global_batch());
  phase.set_steps(main.steps());
  if (phase.SerializeAsString() != main.SerializeAsString()) return std::nullopt;
  const absl::StatusOr<Resolved> resolved = Resolve(std::move(leader));
  if (!resolved.ok()) return std::nullopt;
  const JobOr job = CreateJob(resolved->scenario);
  if (!job.ok() ||
      !Is(MemoryOf(**job, RankConditionsOf(resolved->scenario)).verdict(), MemoryVerdict::kFits)) {
    return std::nullopt;
  }
  return resolved->scenario.job();
}

// Each with a global batch and its steps, but not resolved: its layout may be impossible.
absl::StatusOr<std::vector<ResolvedPhase>> PhasesToPlan(schema::Scenario scenario,
                                                        Warnings& warnings) {
  schema::Job job = scenario.job();
  RETURN_IF_ERROR(CheckPhases(job));
  std::vector<ResolvedPhase> phases;
  for (const schema::Phase& phase : job.phases()) {
    *scenario.mutable_job() = JobInPhase(job, phase);
    const absl::StatusOr<schema::Scenario> own = WithGlobalBatch(scenario, warnings);
    if (!own.ok()) return InPhase(own.status(), phases.size());
    if (!own->job().has_sequence_length()) {
      return BadInput("job", "a plan of phases needs job.sequence_length. Give it, such as 4096.");
    }
    phases.emplace_back().job = own->job();
  }
  RETURN_IF_ERROR(MeasurePhases(job, phases));
  return phases;
}

}  // namespace

absl::StatusOr<PhaseLayouts> LayOutPhases(const schema::Scenario& written,
                                          const PlanRequest& request, const Options& options) {
  Warnings warnings;
  ASSIGN_OR_RETURN(const std::vector<ResolvedPhase> phases, PhasesToPlan(written, warnings));
  const ResolvedPhase& main = *std::ranges::find_if(phases, &ResolvedPhase::main);
  schema::Scenario alone = written;
  *alone.mutable_job() = main.job;
  PhaseLayouts layouts;
  ASSIGN_OR_RETURN(layouts.of_main, Plan(alone, request, options));
  layouts.of_main.mutable_warnings()->Add(warnings.begin(), warnings.end());

  // All phases share the placement and the checkpoints.
  PlanRequest for_one = request;
  for_one.leaders = 1;
  for_one.deadline_s.reset();
  for_one.pins.insert(for_one.pins.end(), {"cluster.placement", "checkpoint.interval"});
  std::map<std::pair<size_t, std::string>, schema::PlanResult> plans;
  const auto job_for = [&](size_t i, schema::Scenario leader) -> absl::StatusOr<schema::Job> {
    if (phases[i].main) return leader.job();
    if (auto same = OnLayoutOf(leader, main.job, phases[i].job)) return *std::move(same);
    const auto [entry, added] = plans.try_emplace({i, leader.cluster().placement().kind()});
    if (added) {
      *leader.mutable_job() = phases[i].job;
      ASSIGN_OR_RETURN(entry->second, Plan(leader, for_one, options));
    }
    RETURN_IF_ERROR(CheckHasWinner(entry->second));
    return entry->second.candidates(0).scenario().job();
  };
  absl::Status failure;
  for (const schema::PlanResult::Candidate& leader : layouts.of_main.candidates()) {
    schema::Scenario scenario = leader.scenario();
    schema::Job& job = *scenario.mutable_job();
    job.clear_length();
    if (written.job().has_tokens()) job.set_tokens(written.job().tokens());
    if (written.job().has_steps()) job.set_steps(written.job().steps());
    for (size_t i = 0; i < phases.size(); ++i) {
      const absl::StatusOr<schema::Job> own = job_for(i, leader.scenario());
      if (!own.ok()) {
        failure.Update(InPhase(own.status(), i));
        break;
      }
      SetDifferences(job, *own, *job.add_phases() = written.job().phases(static_cast<int>(i)));
    }
    if (job.phases_size() == std::ssize(phases)) layouts.scenarios.push_back(std::move(scenario));
  }
  if (layouts.scenarios.empty()) RETURN_IF_ERROR(failure);
  return layouts;
}

}  // namespace goodputsim::scenarios
