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
#include "sim/gangs/gang_executor.h"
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

void DropUncontendedLinks(Traffic& traffic) {
  if (MaxMinNetwork::kShortcuts.drop_uncontended_links)
    traffic.system = traffic.system.WithContendedLinksOnly();
}

absl::StatusOr<Outcome> Simulate(const Workload& workload, const Usage& usage, const Traffic& given,
                                 const SimulationOptions& options) {
  const bool recording = !options.timeline.ranks.empty() || !options.timeline.links.empty();
  GOODPUT_CHECK(options.timeline.links.empty() || given.system.has_all_links());
  const WatchedLinks watched = WatchLinks(given.system, options.timeline.links);
  std::optional<Traffic> reduced;
  if (given.system.has_all_links()) DropUncontendedLinks(reduced.emplace(given));
  std::optional<Folded> folded;
  if (options.fold && MaxMinNetwork::kShortcuts.fold)
    folded = Fold(workload, reduced ? *reduced : given);
  // A class often competes only with itself, at a rate that is then known in advance.
  if (folded) DropUncontendedLinks(reduced.emplace(std::move(folded->traffic)));
  const Traffic& traffic = reduced ? *reduced : given;
  const Workload& simulated = folded ? folded->workload : workload;
  const Classes classes = folded ? std::move(folded->classes) : Classes();

  const double events = CountEvents(simulated, usage, traffic);
  if (events > options.max_events) {
    return BadInput(
        "job", "the step takes ", FormatLargeCount(events), " events, above the limit of ",
        FormatLargeCount(options.max_events),
        ". Use fewer microbatches or ranks, and leave out --per-message and --no-fold.");
  }
  std::optional<Outcome> in_gangs;
  if (options.fold && events > options.most_exact_events) {
    in_gangs = ExecuteInGangs(simulated, usage, traffic, options.sketch, [&](double share) {
      if (options.progress) options.progress("Simulating", share);
    });
    if (in_gangs && !recording) return *std::move(in_gangs);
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
  ASSIGN_OR_RETURN(Outcome outcome, executor.Finish());
  if (!in_gangs) return outcome;
  // Only the plain executor records, and recording must not change the figures.
  in_gangs->timeline = std::move(outcome.timeline);
  return *std::move(in_gangs);
}

}  // namespace goodputsim::sim
