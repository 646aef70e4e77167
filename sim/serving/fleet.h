// The replicas of a service, and which of them serve: outages stop them, and scaling starts them.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "sim/serving/replica.h"
#include "sim/serving/router.h"
#include "sim/serving/service.h"

namespace goodputsim::sim {

class Fleet {
 public:
  struct Pool {
    std::unique_ptr<BatchTimer> timer;
    Router router;
    std::vector<int32_t> routed = {};  // The replicas that the router sends to, in order.
    // Requests that no replica has: all that wait at a shared queue, or else those yet to find one.
    std::deque<Request*> queue = {};
    // At a shared queue, in order: the replicas that could take a request, and hold some or none.
    std::vector<int32_t> open = {};
    std::vector<int32_t> empty = {};
  };

  // The arguments must outlive it.
  Fleet(const ServiceModel& model, ServiceClock& clock, SchedulerOutbox& outbox,
        ServiceOutcome& outcome);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;

  Replica& operator[](size_t replica) { return replicas_[replica]; }
  size_t size() const { return replicas_.size(); }
  Pool& pool(size_t index) { return pools_[index]; }
  size_t PoolOf(int32_t replica) const { return replica < model_.pools[0].replicas ? 0 : 1; }

  // At a shared queue, after a replica has taken on or let go of requests.
  void Relist(int32_t replica);
  // At a shared queue, after a change of its head or of the replicas that serve.
  void OfferHead(size_t pool_index);

  // Outages overlap, so each of these counts: +1 as one begins, and -1 as it ends.
  void ChangeStops(int32_t replica, int change);
  void ChangeUnrouted(int32_t replica, int change);
  void ChangeSlowdown(int32_t replica, int change, double slowdown);

  // Starts replicas of the first pool or lets them drain.
  void ScaleTo(int32_t wanted);
  void Started(int32_t replica);
  void StopIfDrained(int32_t replica) {
    if (states_[replica].power == Power::kDraining) Drain(replica);
  }

  // Of the whole service but for the counts so far.
  ServiceSample Sample();
  // Adds the time since each replica's last change to its pool's totals.
  void Settle();

 private:
  enum class Power : uint8_t { kOn, kDraining, kOff, kStarting };
  struct State {
    Power power = Power::kOn;
    int32_t stops = 0;
    int32_t unrouted = 0;
    std::vector<double> slowdowns = {};
    RunDuration since = {};
    std::optional<EventId> start = {};
  };

  void Settle(int32_t replica);
  void SetPower(int32_t replica, Power power);
  void Drain(int32_t replica);
  void Update(int32_t replica);

  const ServiceModel& model_;
  ServiceClock& clock_;
  ServiceOutcome& outcome_;
  std::deque<Pool> pools_;
  std::vector<Replica> replicas_;
  std::vector<State> states_;
};

}  // namespace goodputsim::sim
