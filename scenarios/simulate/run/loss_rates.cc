#include "scenarios/simulate/run/loss_rates.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <vector>

#include "sim/checkpoints/peer_copies.h"

namespace goodputsim::scenarios {
namespace {

// The first faults of one replication that would stop a job.
std::vector<sim::Fault> SampleStops(const FaultSetup& faults) {
  constexpr int kFaultsSampled = 20'000;
  const std::unique_ptr<sim::FaultStream> stream = faults.model->faults->Open(0, 0);
  std::vector<sim::Fault> stops;
  double lemons_due = 0;
  for (int sampled = 0; sampled < kFaultsSampled;) {
    const sim::Fault fault = stream->Next();
    if (fault.time.never()) break;
    const sim::FaultKind& kind = faults.model->kinds[fault.kind];
    if (kind.stated) continue;
    ++sampled;
    if (sim::Degrades(kind.effect)) continue;
    if (kind.of_lemon) {
      lemons_due += faults.lemon_share;
      if (lemons_due < 1) continue;
      lemons_due -= 1;
    }
    stops.push_back(fault);
  }
  return stops;
}

// Half a loss stands for those too rare to have been seen.
double SecondsPerLoss(double sampled_s, int losses) {
  return sampled_s > 0 ? sampled_s / std::max(0.5, static_cast<double>(losses)) : INFINITY;
}

}  // namespace

double MemoryLossMtbfSeconds(const FaultSetup& faults, int nodes, const sim::TierPolicy& memory,
                             double outage_s) {
  const sim::FailureModel& model = *faults.model;
  sim::PeerCopies copies(nodes, memory);
  double now_s = 0;
  int losses = 0;
  bool lost = false;
  for (const sim::Fault& fault : SampleStops(faults)) {
    const sim::FaultKind& kind = model.kinds[fault.kind];
    if (fault.time.seconds() > now_s + outage_s) {
      copies.Refill();
      lost = false;
    }
    now_s = std::max(now_s, fault.time.seconds());
    const sim::Parts& parts = model.parts[kind.parts];
    bool loses = kind.effect == sim::Effect::kCorruption ||
                 (parts.place() == sim::Parts::Place::kWholeJob && sim::IsAnnounced(kind.effect));
    for (const int node : parts.NodesOf(fault.part)) loses = copies.Lose(node) || loses;
    if (loses && !lost) ++losses;
    lost = lost || loses;
  }
  return SecondsPerLoss(now_s, losses);
}

double StateLossMtbfSeconds(const FaultSetup& faults, const sim::RunModel& model) {
  const sim::FailureModel& failures = *model.failures;
  const sim::ReplicaSet set(*model.replica_map);
  std::map<int, RunDuration> without_state_until;
  RunDuration now;
  int picked = 0;
  int losses = 0;
  for (const sim::Fault& fault : SampleStops(faults)) {
    const sim::FaultKind& kind = failures.kinds[fault.kind];
    now = std::max(now, fault.time);
    const sim::CauseRecovery& recovery = model.recovery.causes[kind.cause];
    const sim::Parts& parts = failures.parts[kind.parts];
    const bool of_job = parts.place() == sim::Parts::Place::kWholeJob;
    const std::vector<int> struck = of_job ? std::vector<int>{picked++ % set.map().count()}
                                           : set.ReplicasOn(parts.NodesOf(fault.part));
    const sim::Relaunch& relaunch =
        fault.repair > RunDuration() ? recovery.node_lost : recovery.node_stays;
    for (const int replica : struck) {
      without_state_until[replica] = now + kind.delay + relaunch.restart + model.recovery.peer_copy;
    }
    if (std::ssize(without_state_until) == set.map().count()) {
      std::erase_if(without_state_until, [&](const auto& entry) { return entry.second < now; });
    }
    const bool spares_others = of_job
                                   ? recovery.PicksReplica(kind.effect, fault.repair)
                                   : recovery.from_peer || (recovery.by_replica && !struck.empty());
    if (kind.effect != sim::Effect::kCorruption && spares_others &&
        std::ssize(without_state_until) < set.map().count())
      continue;
    ++losses;
    without_state_until.clear();
  }
  return SecondsPerLoss(now.seconds(), losses);
}

}  // namespace goodputsim::scenarios
