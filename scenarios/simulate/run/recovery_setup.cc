#include "scenarios/simulate/run/recovery_setup.h"

#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/simulate/run/job_maps.h"
#include "scenarios/simulate/run/recovery_choices.h"

namespace goodputsim::scenarios {
namespace {

sim::CauseRecovery RecoveryFrom(const FaultCause& cause, const schema::Recovery& recovery,
                                double step_s) {
  const schema::CauseRecovery& own = RecoveryOfCause(recovery, cause.name);
  const sim::Relaunch full = {
      RunDuration::Seconds(own.has_restart() ? own.restart() : recovery.restart()),
      RunDuration::Seconds(own.has_warmup() ? own.warmup() : recovery.warmup())};
  sim::CauseRecovery result = {
      .node_stays = full,
      .node_lost = full,
      .by_replica = Is(own.has_scope() ? own.scope() : recovery.scope(), RecoveryScope::kReplica),
      .from_peer = Is(own.has_state() ? own.state() : recovery.state(), StateSource::kPeer)};
  if (!recovery.has_in_process() || own.has_restart()) return result;
  const schema::InProcessRestart& keys = recovery.in_process();
  result.node_stays = {RunDuration::Seconds(step_s + keys.restart()), full.warmup, true};
  // A spare has yet to warm up.
  if (keys.spares()) result.node_lost = result.node_stays;
  if (keys.has_warmup() && !own.has_warmup()) {
    result.node_stays.warmup = RunDuration::Seconds(keys.warmup());
  }
  if (keys.has_detection() && !own.has_detection() && cause.effect == sim::Effect::kCrash) {
    result.detection_in_process = RunDuration::Seconds(keys.detection());
  }
  return result;
}

void WarnOfCauses(const PreparedRun& run, Warnings& warnings) {
  const schema::Recovery& recovery = run.scenario.recovery();
  for (const schema::CauseRecovery& own : recovery.causes()) {
    if (std::ranges::count(run.faults.causes, own.name(), &FaultCause::name) > 0) continue;
    warnings.push_back(absl::StrCat("recovery.causes names ", Excerpt(own.name()),
                                    ", but no fault of the trace has that cause."));
  }
}

// "The job fails" may mean one replica or all, so the result says which was taken.
void WarnOfJobFaults(const PreparedRun& run, Warnings& warnings) {
  std::set<std::string> by_replica;
  std::set<std::string> from_peer;
  std::set<std::string> with_repair;
  for (size_t i = 0; i < run.faults.causes.size(); ++i) {
    const FaultCause& cause = run.faults.causes[i];
    const sim::CauseRecovery& recovery = run.model.recovery.causes[i];
    if (!recovery.PicksReplica(cause.effect, RunDuration())) continue;
    if (cause.of_job_with_repair) with_repair.insert(Excerpt(cause.name));
    const schema::CauseRecovery& own = RecoveryOfCause(run.scenario.recovery(), cause.name);
    if (cause.of_job_without_repair && !(recovery.by_replica ? own.has_scope() : own.has_state()))
      (recovery.by_replica ? by_replica : from_peer).insert(Excerpt(cause.name));
  }
  const auto warn = [&](const std::set<std::string>& names, const char* reading) {
    if (names.empty()) return;
    warnings.push_back(absl::StrCat("A crash or hang of the component job (",
                                    absl::StrJoin(names, ", "), ") ", reading));
  };
  warn(by_replica,
       "is taken to strike one running replica. If it stops them all, give its cause the scope job "
       "in recovery.causes.");
  warn(from_peer,
       "is taken to strike one replica, so that the others keep their state. If they lose it, give "
       "its cause the state checkpoint in recovery.causes.");
  warn(with_repair,
       "that has a repair time is taken to stop every replica, and none keeps its state. Without "
       "that time it strikes just one.");
}

void WarnOfUselessSpares(const PreparedRun& run, Warnings& warnings) {
  const int block = run.model.rack_map->block_nodes;
  const int spares = *run.model.recovery.spares;
  if (spares == 0 || spares >= block) return;
  warnings.push_back(absl::StrCat("recovery.spare_nodes is ", spares,
                                  ", too few to take a block of ", block,
                                  " nodes that must share a rack. They stand in a rack of their "
                                  "own, so they never help. Use at least ",
                                  block, ", or 0."));
}

}  // namespace

sim::RecoveryPolicy RecoveryPolicyOf(const schema::Recovery& recovery) {
  sim::RecoveryPolicy policy;
  policy.restart = RunDuration::Seconds(recovery.restart());
  policy.warmup = RunDuration::Seconds(recovery.warmup());
  policy.detection = RunDuration::Seconds(recovery.detection());
  if (recovery.has_spare_nodes()) policy.spares = static_cast<int>(recovery.spare_nodes());
  if (recovery.has_repair_crews()) policy.repair_crews = static_cast<int>(recovery.repair_crews());
  policy.shrink = Is(recovery.when_empty(), WhenEmpty::kShrink);
  if (recovery.has_min_replicas() && (policy.shrink || RecoversByReplica(recovery))) {
    policy.min_replicas = static_cast<int>(recovery.min_replicas());
  }
  policy.grow_after =
      RunDuration::Seconds(recovery.has_grow_after() ? recovery.grow_after() : 3600);
  policy.starts_short = Is(recovery.scope(), RecoveryScope::kReplica);
  policy.regroup = RunDuration::Seconds(recovery.regroup());
  if (!recovery.has_quarantine()) return policy;
  const schema::Quarantine& keys = recovery.quarantine();
  policy.quarantine = {.after = static_cast<int>(keys.after())};
  if (keys.has_within()) policy.quarantine->within = RunDuration::Seconds(keys.within());
  if (keys.has_duration()) policy.quarantine->duration = RunDuration::Seconds(keys.duration());
  return policy;
}

absl::Status SetUpRecovery(PreparedRun& run, Warnings& warnings) {
  const schema::Recovery& recovery = run.scenario.recovery();
  sim::RunModel& model = run.model;
  model.recovery = RecoveryPolicyOf(recovery);
  // A round cannot end without its quorum.
  const schema::OuterStep& outer = run.scenario.job().outer_step();
  if (RecoversByReplica(recovery) && outer.sites() > 1)
    model.recovery.min_replicas =
        std::max(model.recovery.min_replicas, static_cast<int>(outer.quorum()));
  model.rack_map = RackMapOf(recovery, run.step, run.hardware);
  if (model.rack_map) WarnOfUselessSpares(run, warnings);
  if (model.recovery.shrink && model.recovery.spares) {
    run.shrink_limit = FindShrinkLimit(run.step, model.recovery.min_replicas);
    if (run.shrink_limit) model.recovery.min_replicas = run.shrink_limit->least_replicas;
  }
  if (ReliesOnLiveReplicas(recovery)) {
    ASSIGN_OR_RETURN(model.replica_map,
                     ReplicaMapOf(run.scenario, run.step, run.hardware, model.rack_map.get()));
  }
  if (!model.replica_map && !recovery.has_in_process() && recovery.causes().empty()) {
    return absl::OkStatus();
  }
  for (const FaultCause& cause : run.faults.causes) {
    model.recovery.causes.push_back(RecoveryFrom(cause, recovery, run.job.step_s));
  }
  WarnOfCauses(run, warnings);
  WarnOfJobFaults(run, warnings);
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
