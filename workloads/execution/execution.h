// Runs rank programs on a cluster: lays each transfer onto links, then calls the executor.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/progress.h"
#include "sim/base/units.h"
#include "sim/program/outcome.h"
#include "sim/program/program.h"
#include "sim/program/traffic.h"
#include "sim/program/usage.h"
#include "topology/cluster/cluster.h"
#include "workloads/collectives/library.h"
#include "workloads/execution/background.h"

namespace goodputsim::workloads {

class TrafficBuilder;

// The hardware and the software that moves data over it.
struct Network {
  topology::Cluster cluster;
  CollectiveLibrary library;
  std::vector<BackgroundFlow> background = {};
};

struct ExecutionOptions {
  bool fold = true;
  bool per_message = false;
  sim::TimelineRequest timeline = {};
  ProgressCallback progress = {};
  double max_events = 1e10;  // After folding.
  // For RouteTraffic: a timeline may come to watch links, so those that cannot matter are kept too.
  bool watches_links = false;
  // After folding, a step of more events than this may be run in gangs, to within 0.5%.
  double most_exact_events = 1e7;
  // For PreparedStep: only the step's time is wanted, to within 0.5%, and not the links' bytes.
  bool rough = false;
  bool sketch = false;  // Accepts an outcome that is `optimistic` or `coarse`.
};

// A workload's transfers, laid onto links. It holds however fast or slow the ranks compute.
struct RoutedTraffic {
  sim::Usage usage;
  sim::Traffic traffic;
  std::vector<double> link_bytes;  // Payload, by LinkId.
  std::vector<sim::AlgorithmUse> algorithms;
};

// Rank r runs on accelerator placement[r].
absl::StatusOr<RoutedTraffic> RouteTraffic(const sim::Workload& workload, const Network& network,
                                           std::span<const AcceleratorId> placement,
                                           const ExecutionOptions& options);
// Leaves the outcome's link_bytes and algorithms empty: `routed` has them.
absl::StatusOr<sim::Outcome> Execute(const sim::Workload& workload, const RoutedTraffic& routed,
                                     const ExecutionOptions& options);
// Both at once, for a workload that runs only once.
absl::StatusOr<sim::Outcome> Execute(const sim::Workload& workload, const Network& network,
                                     std::span<const AcceleratorId> placement,
                                     const ExecutionOptions& options);

// The time of one transfer that has the network to itself, without simulating anything.
absl::StatusOr<Duration> UncontendedTime(const sim::Transfer& transfer, const Network& network,
                                         std::span<const AcceleratorId> members);

// UncontendedTime for many transfers of one group, which routes each pattern only once.
class TransferTimer {
 public:
  // `network` must outlive the timer.
  TransferTimer(const Network& network, std::span<const AcceleratorId> members);
  ~TransferTimer();
  absl::StatusOr<Duration> Time(const sim::Transfer& transfer);

 private:
  std::vector<AcceleratorId> members_;
  std::unique_ptr<TrafficBuilder> builder_;
};

// The alpha-beta form for the algorithm that the library would choose, from nominal latencies and
// bandwidths alone: no routes and no contention. For the Fleet Law and for lower bounds.
absl::StatusOr<double> ClosedFormSeconds(const sim::Transfer& transfer, const Network& network,
                                         std::span<const AcceleratorId> members);

// A workload in which all ranks make one transfer together.
sim::Workload SingleTransfer(const sim::Transfer& transfer, int ranks);

}  // namespace goodputsim::workloads
