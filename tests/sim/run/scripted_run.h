// A small job under faults that a test writes out by hand.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "sim/failures/recorded_faults.h"
#include "sim/run/replication.h"

namespace goodputsim::sim {

inline RunDuration Sec(double seconds) { return RunDuration::Seconds(seconds); }

// Slow parts multiply the step, fewer replicas share the same work, and two lost links cut the
// job in two.
class ArithmeticPaces final : public PaceModel {
 public:
  ArithmeticPaces(const RunModel& model, std::vector<FaultKind> kinds)
      : step_time_(model.step_time), replicas_(model.replicas), kinds_(std::move(kinds)) {}

  Pace PaceOf(std::span<const Impairment> impairments, int replicas) const override {
    double factor = 1;
    int lost = 0;
    for (const Impairment& impairment : impairments) {
      const FaultKind& kind = kinds_[impairment.kind];
      factor = std::max(factor, kind.effect == Effect::kSlow ? kind.severity : 1.25);
      lost += kind.effect == Effect::kSlow ? 0 : 1;
    }
    const int culprit = static_cast<int>(impairments.size()) - 1;
    if (lost > 1) return {RunDuration::Never(), culprit};
    return {step_time_.Scaled(factor * replicas_ / replicas), culprit};
  }

 private:
  RunDuration step_time_;
  int replicas_;
  std::vector<FaultKind> kinds_;
};

// Four nodes and four replicas. 30 steps of 10 s, with a blocking write of 20 s every 100 s, so
// that without faults the writes take [100, 120] and [220, 240] and the run ends at 340. Recovery
// takes 5 + 7 + 11 + 13 = 36 s.
struct ScriptedRun {
  enum Target { kNode, kRack, kUplink, kJob };

  ScriptedRun() {
    model.nodes = model.replicas = 4;
    model.step_time = Sec(10);
    model.steps = 30;
    model.tiers = {{.interval_s = 100, .stall = Sec(20), .background = {}, .load = Sec(11)}};
    model.recovery.detection = Sec(5);
    model.recovery.restart = Sec(7);
    model.recovery.warmup = Sec(13);
  }

  // Each fault is its own cause. An announced one strikes at `time_s`.
  FaultKind& Add(Effect effect, double time_s, int part, double repair_s, double delay_s,
                 Target target = kNode) {
    const auto kind = static_cast<int>(kinds.size());
    faults.push_back(
        {Sec(time_s - (IsAnnounced(effect) ? delay_s : 0)), Sec(repair_s), kind, part});
    kinds.push_back({.cause = kind, .parts = target, .effect = effect, .delay = Sec(delay_s)});
    return kinds.back();
  }
  void Crash(double time_s, int part = 0, double repair_s = 0, Target target = kNode) {
    Add(Effect::kCrash, time_s, part, repair_s, 5, target);
  }

  // Equal runs of nodes, or equal shares of a node, each hold the whole state.
  void MapReplicas(int count) {
    auto map = std::make_shared<ReplicaMap>();
    map->positions.resize(count);
    map->replicas.resize(model.nodes);
    const int shares = std::max(count, model.nodes);
    for (int share = 0; share < shares; ++share) {
      map->positions[share * count / shares].push_back(share * model.nodes / shares);
      map->replicas[share * model.nodes / shares].push_back(share * count / shares);
    }
    map->tradable = count * (model.rack_map ? model.rack_map->block_nodes : 1) <= model.nodes;
    model.replica_map = map;
  }
  // Each block has a rack of its own. `free_nodes` may go on to racks without one.
  void MapRacks(int block_nodes, std::vector<int32_t> free_nodes) {
    auto map = std::make_shared<RackMap>();
    map->block_nodes = block_nodes;
    for (int node = 0; node < model.nodes; ++node) {
      map->positions.push_back(node);
      map->block_of_position.push_back(node / block_nodes);
      if (node % block_nodes == 0) map->rack_of_block.push_back(node / block_nodes);
    }
    map->free_nodes = std::move(free_nodes);
    model.rack_map = map;
  }
  // For all the faults so far.
  void Recover(bool by_replica, bool from_peer) {
    const Relaunch full = {model.recovery.restart, model.recovery.warmup};
    model.recovery.causes.assign(kinds.size(), {full, full, {}, by_replica, from_peer});
    model.recovery.starts_short = by_replica;
  }

  RunOutcome Run(std::vector<RunEvent>* log = nullptr) {
    auto failures = std::make_shared<FailureModel>();
    Parts racks(Parts::Place::kShared);
    Parts uplinks(Parts::Place::kShared);
    for (int first = 0; first < model.nodes; first += 2) {
      racks.Add(std::vector<int32_t>{first, first + 1});
      uplinks.Add({});
    }
    failures->parts = {Parts::InNodes(model.nodes, 1), racks, uplinks, Parts::WholeJob()};
    failures->kinds = kinds;
    failures->causes = static_cast<int>(kinds.size());
    failures->faults = MakeRecordedFaults({faults, std::vector<int>(kinds.size()), 1, Sec(1e6)}, 1);
    model.failures = failures;
    model.paces = std::make_shared<ArithmeticPaces>(model, kinds);
    return SimulateReplication(model, 0, log);
  }
  RunTotals Totals() { return Run().totals; }
  double Wall() { return Totals().wall_time.seconds(); }

  RunModel model;
  std::vector<FaultKind> kinds;
  std::vector<Fault> faults;
};

}  // namespace goodputsim::sim
