// Faults as data: what can break, what that does to a job, and a stream of such events.
//
// Faults hit positions in the cluster, in wall time, whatever the job is doing. Two policies
// that read the same stream therefore meet the same faults.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/failures/divisor.h"

namespace goodputsim::sim {

enum class Effect : uint8_t {
  kCrash,
  kHang,
  kSlow,
  kLinkDown,
  kFlap,
  kCorruption,
  kMaintenance,
  kPreemption,
};

constexpr bool StopsAtOnce(Effect effect) {
  return effect == Effect::kCrash || effect == Effect::kHang;
}

// The job goes on, more slowly.
constexpr bool Degrades(Effect effect) {
  return effect == Effect::kSlow || effect == Effect::kLinkDown || effect == Effect::kFlap;
}

// The job is told beforehand.
constexpr bool IsAnnounced(Effect effect) {
  return effect == Effect::kMaintenance || effect == Effect::kPreemption;
}

// The parts of one sort, such as all NICs, and the nodes that each takes down with it.
class Parts {
 public:
  enum class Place : uint8_t {
    kInNode,    // It leaves with its node when that is swapped.
    kShared,    // A rack, a switch or a link between switches.
    kWholeJob,  // Nothing can be swapped: the job stays down for the repair.
  };

  // Part p is in node p / per_node.
  static Parts InNodes(int nodes, int per_node);
  static Parts WholeJob();
  // No parts yet: call Add for each.
  explicit Parts(Place place) : place_(place) {}
  void Add(std::span<const int32_t> nodes);

  Place place() const { return place_; }
  int count() const {
    return static_cast<int>(per_node_ > 0 ? nodes_.size() * per_node_ : starts_.size() - 1);
  }
  // The one node of a part that InNodes made, or -1.
  int NodeOf(int part) const {
    return per_node_ > 0 ? static_cast<int>(static_cast<uint32_t>(part) / by_node_) : -1;
  }
  std::span<const int32_t> NodesOf(int part) const {
    if (per_node_ > 0) return {&nodes_[NodeOf(part)], 1};
    return {nodes_.data() + starts_[part], nodes_.data() + starts_[part + 1]};
  }

 private:
  Place place_;
  int per_node_ = 0;  // If above 0, nodes_ lists each node once, and so stays in the cache.
  Divisor by_node_{1};
  std::vector<int32_t> starts_ = {0};
  std::vector<int32_t> nodes_;
};

// What faults of one kind have in common.
struct FaultKind {
  int cause = 0;  // The line of the results that it counts towards.
  int parts = 0;  // An index into the run's list of Parts.
  Effect effect = Effect::kCrash;
  // Until a crash, a hang or corruption is found; for an announced fault, the notice.
  RunDuration delay;
  RunDuration evict_after = RunDuration::Never();
  // The slowdown of a slow part, or the share of time for which a flapping one is down.
  double severity = 0;
  // A slow part is slow for an episode, then well for a gap, and so on until its repair.
  RunDuration episode = RunDuration::Never();
  RunDuration episode_gap = {};
  bool of_lemon = false;  // It strikes a position only while the lemon is in it.
  bool stated = false;    // Its time is given, so it has no rate, and strikes idle hardware too.
};

struct Fault {
  // For an announced fault this is the time of the notice, which may lie before the start.
  RunDuration time = RunDuration::Never();
  RunDuration repair;  // Never(): a degraded part stays so until it is evicted.
  int32_t kind = 0;
  int32_t part = 0;

  friend bool operator==(const Fault&, const Fault&) = default;
};

// Faults happen on whole microseconds, so that a log with decimal seconds holds them exactly.
constexpr RunDuration OnFaultClock(double seconds) {
  // The same result in fewer steps, for any time that a run can reach.
  if (const double halves = seconds * 2e6; halves >= 0 && halves < 9e15) {
    return RunDuration::FromTicks(((static_cast<int64_t>(halves) + 1) >> 1) * 1000);
  }
  using Microseconds = Ticks<1'000'000>;
  return RunDuration::FromTicks(Microseconds::Seconds(seconds).ticks()).Times(1000);
}

// The faults of one replication, in order of time.
class FaultStream {
 public:
  virtual ~FaultStream() = default;

  // After the last fault, one whose time is Never().
  Fault Next() {
    const Fault fault = Peek()[0];
    Skip(1);
    return fault;
  }
  // The next few faults, at least one. They stay valid until the next Peek.
  std::span<const Fault> Peek() {
    if (taken_ == batch_.size()) {
      Fill(batch_);
      taken_ = 0;
    }
    return std::span(batch_).subspan(taken_);
  }
  // At most as many as Peek showed.
  void Skip(size_t count) { taken_ += count; }

 private:
  virtual void Fill(std::span<Fault> faults) = 0;

  // Drawing faults and meeting them are each quicker in a loop of their own.
  std::array<Fault, 32> batch_;
  size_t taken_ = batch_.size();
};

// Where faults come from. Immutable, and so shared between threads; it must outlive its streams.
class FaultModel {
 public:
  virtual ~FaultModel() = default;
  virtual std::unique_ptr<FaultStream> Open(uint64_t seed, uint64_t replication) const = 0;
  // False if every replication meets the same faults.
  virtual bool is_random() const = 0;
};

}  // namespace goodputsim::sim
