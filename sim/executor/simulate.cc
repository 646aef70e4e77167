#include "sim/executor/simulate.h"

#include <optional>
#include <utility>

#include "sim/base/format.h"
#include "sim/base/status.h"
#include "sim/engine/engine.h"
#include "sim/executor/executor.h"
#include "sim/executor/folding.h"
#include "sim/executor/recorder.h"
#include "sim/executor/transport.h"
#include "sim/network/max_min_network.h"

namespace goodputsim::sim {
namespace {

double CountEvents(const Workload& workload, const Usage& usage, const Traffic& traffic) {
  double events = 0;
  for (const Rank& rank : workload.ranks) events += usage.programs[rank.program].operations;
  if (traffic.connections.empty()) return events;
  for (size_t group = 0; group < workload.group_count(); ++group) {
    const auto transfers = traffic.group_transfers[group].Of(traffic.transfers);
    if (transfers.empty()) continue;
    const Member first = workload.MembersOf(group).front();
    const ProgramUsage& program = usage.programs[workload.ranks[Index(first.rank)].program];
    for (const PortUsage::Posts& posts : program.ports[first.port].posts) {
      for (const RoutedTransfer& routed : transfers) {
        if (routed.transfer != posts.transfer) continue;
        for (const Connection& connection : routed.connections.Of(traffic.connections)) {
          events += posts.count * connection.messages;
        }
      }
    }
  }
  return events;
}

}  // namespace

absl::StatusOr<Outcome> Simulate(const Workload& workload, const Usage& usage, Traffic traffic,
                                 const SimulationOptions& options) {
  const bool recording = !options.timeline.ranks.empty() || !options.timeline.links.empty();
  const WatchedLinks watched = WatchLinks(traffic.system, options.timeline.links);
  constexpr Network::Shortcuts kAllowed = MaxMinNetwork::kShortcuts;
  if (kAllowed.drop_uncontended_links) traffic.system = traffic.system.WithContendedLinksOnly();

  std::optional<Folded> folded =
      options.fold && kAllowed.fold ? Fold(workload, traffic) : std::nullopt;
  if (folded) {
    traffic = std::move(folded->traffic);
    // A class often competes only with itself, at a rate that is then known in advance.
    if (kAllowed.drop_uncontended_links) traffic.system = traffic.system.WithContendedLinksOnly();
  }
  const Workload& simulated = folded ? folded->workload : workload;
  const Classes classes = folded ? std::move(folded->classes) : Classes();

  const double events = CountEvents(simulated, usage, traffic);
  if (events > options.max_events) {
    return BadInput(
        "job", "the step takes ", FormatLargeCount(events), " events, above the limit of ",
        FormatLargeCount(options.max_events),
        ". Use fewer microbatches or ranks, and leave out --per-message and --no-fold.");
  }
  std::optional<Recorder> recorder;
  if (recording) recorder.emplace(workload, classes, options.timeline.ranks, watched);
  const auto report = [&](double done) {
    if (options.progress) options.progress("Simulating", done / events);
  };
  Engine engine;
  MaxMinNetwork network(engine, traffic.system, recorder ? recorder->RateObserver() : nullptr);
  Transport transport(traffic, engine, network);
  Executor executor(simulated, usage, classes, transport, recorder ? &*recorder : nullptr, report);
  for (bool running = executor.RunStreams(); running;) {
    std::optional<Event> event = engine.Next();  // With const, g++ keeps it in memory.
    running = event && executor.Handle(*event);
  }
  return executor.Finish();
}

}  // namespace goodputsim::sim
