#include "scenarios/simulate/run/check_recovery.h"

#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/failure_traces/failure_trace.h"
#include "scenarios/simulate/run/calendar.h"
#include "scenarios/simulate/run/incidents.h"
#include "scenarios/simulate/run/recovery_choices.h"

namespace goodputsim::scenarios {
namespace {

absl::Status CheckCauseAgainstSource(const std::string& key, const schema::CauseRecovery& own,
                                     const schema::FailureSource& source) {
  using sim::Effect;
  const Effect effect = ChoiceOf<Effect>(source.effect());
  if (effect == Effect::kSlow && !source.has_evict_after()) {
    return BadInput(key + ".name",
                    "a slow part that is never evicted needs no recovery. Remove the entry, or set "
                    "the source's evict_after.");
  }
  if (own.has_detection() && effect != Effect::kCrash && effect != Effect::kHang) {
    return BadInput(key + ".detection",
                    "it applies to crashes and hangs, and this source's effect is ",
                    source.effect(), ". Remove it.");
  }
  if (own.has_detection() && source.has_timeout()) {
    return BadInput(key + ".detection", "the source has a timeout of its own. Remove one of them.");
  }
  const bool by_replica = Is(own.scope(), RecoveryScope::kReplica);
  const bool from_peer = Is(own.state(), StateSource::kPeer);
  if (effect == Effect::kCorruption && (by_replica || from_peer)) {
    return BadInput(key + (by_replica ? ".scope" : ".state"),
                    "corruption reaches every replica with the gradients, so only a checkpoint "
                    "undoes it. Remove it.");
  }
  if (!Is(source.component(), Component::kJob)) return absl::OkStatus();
  if ((by_replica || from_peer) && (source.repair() > 0 || !sim::StopsAtOnce(effect))) {
    return BadInput(key + (by_replica ? ".scope" : ".state"),
                    "only a crash or hang without a repair time can strike one replica of the job. "
                    "Remove it, or let the source's component be node.");
  }
  return absl::OkStatus();
}

absl::Status CheckCauses(const std::string& section, const schema::Recovery& recovery,
                         const schema::Failures& failures) {
  std::vector<std::string> sources;
  for (const schema::FailureSource& source : failures.sources()) sources.push_back(source.name());
  for (const schema::Incident& incident : failures.incidents())
    sources.push_back(CauseOf(incident));
  std::set<std::string> names;
  for (const schema::CauseRecovery& own : recovery.causes()) {
    const std::string key = absl::StrCat(section, ".causes[", names.size(), "]");
    if (!names.insert(own.name()).second) {
      return BadInput(key + ".name", "another entry has this name. Merge them.");
    }
    if (!HasTrace(failures) && std::ranges::count(sources, own.name()) == 0) {
      return BadInput(
          key + ".name", "no failure source is named ", Excerpt(own.name()), ".",
          sources.empty() ? " Add it to failures.sources." : SuggestOrList(own.name(), sources));
    }
    if (Is(own.state(), StateSource::kCheckpoint) &&
        Is(own.has_scope() ? own.scope() : recovery.scope(), RecoveryScope::kReplica)) {
      return BadInput(key + ".state",
                      "a replica that restarts alone copies a peer's state. To restart the whole "
                      "job from a checkpoint, set this entry's scope to job. Or remove it.");
    }
    for (const schema::FailureSource& source : failures.sources()) {
      if (source.name() == own.name()) RETURN_IF_ERROR(CheckCauseAgainstSource(key, own, source));
    }
  }
  return absl::OkStatus();
}

// Spares run out, and processes survive, according to which nodes leave.
absl::Status CheckRepairsAreGiven(const std::string& key, const schema::Recovery& recovery,
                                  const schema::Failures& failures) {
  if (!recovery.has_spare_nodes() && !recovery.has_in_process()) return absl::OkStatus();
  const auto missing = [&](const char* list, int index) {
    return BadInput(absl::StrCat("failures.", list, "[", index, "].repair"), "with ", key,
                    recovery.has_spare_nodes() ? ".spare_nodes set, " : ".in_process set, ",
                    "say how long a repair takes, such as 1 d, or 0 if the node stays.");
  };
  for (int i = 0; i < failures.incidents_size(); ++i) {
    if (!failures.incidents(i).has_repair()) return missing("incidents", i);
  }
  for (int i = 0; i < failures.sources_size(); ++i) {
    const schema::FailureSource& source = failures.sources(i);
    if (source.has_repair() || Is(source.component(), Component::kJob)) continue;
    if (!recovery.has_spare_nodes() && sim::Degrades(ChoiceOf<sim::Effect>(source.effect())))
      continue;
    return missing("sources", i);
  }
  return absl::OkStatus();
}

void WarnOfIdleKeys(const std::string& key, const schema::Recovery& recovery, Warnings& warnings) {
  const bool shrinks = Is(recovery.when_empty(), WhenEmpty::kShrink);
  const bool by_replica = RecoversByReplica(recovery);
  const bool has_peers = ReliesOnLiveReplicas(recovery);
  if (!shrinks && ((recovery.has_min_replicas() && !by_replica) || recovery.has_grow_after())) {
    warnings.push_back(key +
                       (by_replica ? ".grow_after has" : ".min_replicas and grow_after have") +
                       " no effect unless when_empty is shrink.");
  }
  if (shrinks && !recovery.has_spare_nodes()) {
    warnings.push_back(key + ".when_empty has no effect, since spare_nodes is unlimited.");
  }
  if (recovery.has_regroup() && !by_replica) {
    warnings.push_back(key + ".regroup has no effect unless scope is replica.");
  }
  for (const auto& [name, given] : {std::pair(".replicas", recovery.has_replicas()),
                                    std::pair(".peer_copy", recovery.has_peer_copy())}) {
    if (!given || has_peers) continue;
    warnings.push_back(key + name + " has no effect unless scope is replica or state is peer.");
  }
}

}  // namespace

absl::Status CheckRecovery(const std::string& key, const schema::Recovery& recovery,
                           const schema::Scenario& scenario, Warnings& warnings) {
  if (Is(recovery.when_empty(), WhenEmpty::kShrink) && ReliesOnLiveReplicas(recovery)) {
    return BadInput(key + ".when_empty",
                    "shrinking lays the job out anew from a checkpoint, which does not go with the "
                    "scope replica or state from a peer. Set it to wait: with the scope replica, "
                    "the job goes on without the replicas that lack a node.");
  }
  if (Is(recovery.when_empty(), WhenEmpty::kShrink) && scenario.job().outer_step().sites() > 1) {
    return BadInput(key + ".when_empty",
                    "under job.local_steps every site keeps its layout. Set it to wait, with the "
                    "scope replica if the others should go on without a failed site.");
  }
  WarnOfIdleKeys(key, recovery, warnings);
  if (recovery.has_deadline_date()) {
    RETURN_IF_ERROR(
        SecondsUntil(scenario.job(), recovery.deadline_date(), key + ".deadline_date").status());
  }
  if ((recovery.has_deadline() || recovery.has_deadline_date()) && scenario.job().has_duration()) {
    return BadInput(key + ".deadline",
                    "a job with a duration ends on time. Give it tokens or steps.");
  }
  RETURN_IF_ERROR(CheckCauses(key, recovery, scenario.failures()));
  return CheckRepairsAreGiven(key, recovery, scenario.failures());
}

}  // namespace goodputsim::scenarios
