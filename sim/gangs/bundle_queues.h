// The transfers that gangs have posted on each bundle, from the first post until nobody can wait
// for them any more. Each strand carries its own one after another. Times are in ticks.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/gangs/bundled_traffic.h"
#include "sim/gangs/doubt.h"
#include "sim/gangs/gangs.h"
#include "sim/gangs/lanes.h"
#include "sim/gangs/slotted_network.h"
#include "sim/program/usage.h"

namespace goodputsim::sim {

class BundleQueues {
 public:
  static constexpr int32_t kNone = -1;
  static constexpr uint32_t kLast = UINT32_MAX;

  // One transfer on all strands. The critical path is followed through the latest of them.
  struct Instance {
    double ready = 0;
    double finish = 0;
    double comm = 0;  // The part of that path that is transfers.
    int32_t transfer = 0;
    int32_t missing = 0;  // Posts, and then carriers.
  };
  struct alignas(64) Queue {
    Instance& at(int32_t sequence) { return instances[sequence & mask]; }
    // By strand: the latest post, and the end.
    LanePair* ready(int32_t sequence) { return &times[size_t{2} * pairs * (sequence & mask)]; }
    LanePair* finish(int32_t sequence) { return ready(sequence) + pairs; }

    // Rings that hold the transfers from `oldest` up to `opened`.
    std::unique_ptr<Instance[]> instances;
    std::unique_ptr<LanePair[]> times;
    int32_t mask = 0;
    uint32_t pairs = 0;
    int32_t oldest = -1;  // The first transfer follows one that took no time.
    int32_t finished = 0;
    int32_t posted = 0;  // By all senders.
    int32_t opened = 0;
    Range carriers;
    uint32_t first_end = kLast;
    int32_t senders = 0;
    int32_t first_waiter = kNone;  // The executor's.
  };
  // A gang's port.
  struct End {
    int32_t posted = 0;
    uint32_t bundle = 0;
    int32_t most_left = 0;
    uint32_t next = kLast;  // Of the same bundle.
    bool receives_only = false;
    enum class Strands : uint8_t { kOne, kInOrder, kMixed } strands = Strands::kMixed;
  };

  // `bundled` must outlive it.
  BundleQueues(const Workload& workload, const Usage& usage, const Gangs& gangs,
               const BundledTraffic& bundled);

  Queue& queue(uint32_t bundle) { return queues_[bundle]; }
  End& end(uint32_t port) { return ends_[port]; }

  // Adds the next transfer, for its first sender.
  void Open(uint32_t bundle, int32_t transfer);
  // All senders have posted the next transfer.
  void Release(uint32_t bundle);
  // Runs the network up to the next transfers that end. False if none is under way.
  bool Advance();
  // Those on which a transfer has ended while a gang waited.
  std::vector<uint32_t>& woken() { return woken_; }

  // The sum over the members of transfers that the network or a queue has seen, by activity.
  const std::array<double, kActivityCount>& busy_ticks() const { return busy_ticks_; }
  const Doubt& doubt() const { return doubt_; }
  double now() const { return network_.now(); }
  const SlottedNetwork& network() const { return network_; }
  int64_t flows() const { return network_.flows(); }

 private:
  struct Carrier : Doubt::Flow {
    double start = 0;
    int32_t finished = 0;
    uint32_t bundle = 0;
    uint32_t strands = 0;
    bool under_way = false;
  };

  void AddEnds(const Gangs& gangs, const Gangs::Gang& gang, const Program& program,
               const ProgramUsage& usage);
  void MakeRoom(uint32_t bundle);
  void Begin(uint32_t carrier, Queue& queue);
  void Finish(uint32_t carrier, Queue& queue, double time);
  // By how much its mean strand started before the last.
  static double SkewOf(const Carrier& carrier, Queue& queue);

  SlottedNetwork network_;
  std::vector<Queue> queues_;
  std::vector<End> ends_;
  std::vector<Carrier> carriers_;
  std::vector<uint32_t> woken_;
  std::array<double, kActivityCount> busy_ticks_{};
  Doubt doubt_;
};

}  // namespace goodputsim::sim
