#include "sim/executor/simulate.h"

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "sim/base/format.h"
#include "sim/base/status.h"
#include "sim/engine/engine.h"
#include "sim/executor/executor.h"
#include "sim/executor/folding.h"
#include "sim/executor/recorder.h"
#include "sim/executor/transport.h"
#include "sim/gangs/gang_executor.h"
#include "sim/network/models.h"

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

// Puts groups in place of routes. A group's phases follow one another, and so add up. Its
// connections run side by side.
void NameVictims(const Traffic& traffic, CongestionReport& report) {
  if (report.victims.empty()) return;
  std::vector<int32_t> groups(traffic.system.route_count());
  std::vector<bool> of_connection(groups.size());
  for (int32_t group = 0; group < std::ssize(traffic.group_transfers); ++group) {
    for (const RoutedTransfer& routed : traffic.group_transfers[group].Of(traffic.transfers)) {
      for (const Phase& phase : routed.phases.Of(traffic.phases))
        groups[Index(phase.route)] = group;
      for (const Connection& connection : routed.connections.Of(traffic.connections)) {
        groups[Index(connection.message.route)] = group;
        of_connection[Index(connection.message.route)] = true;
      }
    }
  }
  for (int32_t flow = 0; flow < std::ssize(traffic.background); ++flow)
    groups[Index(traffic.background[flow].route)] = -1 - flow;
  std::ranges::stable_sort(report.victims, std::greater(), &CongestionReport::Victim::lost_s);
  std::map<int32_t, CongestionReport::Victim> by_group;
  for (const auto& [route, lost_s, cause] : report.victims) {
    const auto [entry, added] =
        by_group.try_emplace(groups[route], CongestionReport::Victim{groups[route], 0, cause});
    if (added || !of_connection[route]) entry->second.lost_s += lost_s;
  }
  report.victims.clear();
  for (const auto& [group, victim] : by_group) report.victims.push_back(victim);
}

}  // namespace

void DropUncontendedLinks(Traffic& traffic) {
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
  if (options.fold && (reduced ? *reduced : given).MayMerge())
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
    if (in_gangs) NameVictims(traffic, in_gangs->congestion);
    if (in_gangs && !recording) return *std::move(in_gangs);
  }
  std::optional<Recorder> recorder;
  if (recording) recorder.emplace(workload, classes, options.timeline.ranks, watched);
  const auto report = [&](double done) {
    if (options.progress) options.progress("Simulating", done / events);
  };
  Engine engine;
  const std::unique_ptr<Network> network =
      MakeNetwork(engine, traffic.system, recorder ? recorder->RateObserver() : nullptr);
  Transport transport(traffic, engine, *network);
  Executor executor(simulated, usage, classes, transport, recorder ? &*recorder : nullptr, report);
  for (bool running = executor.RunStreams(); running && !transport.idle();) {
    std::optional<Event> event = engine.Next();  // With const, g++ keeps it in memory.
    running = event && executor.Handle(*event);
  }
  ASSIGN_OR_RETURN(Outcome outcome, executor.Finish());
  outcome.congestion = network->Report(outcome.time);
  NameVictims(traffic, outcome.congestion);
  if (!in_gangs) return outcome;
  // Only the plain executor records, and recording must not change the figures.
  in_gangs->timeline = std::move(outcome.timeline);
  return *std::move(in_gangs);
}

}  // namespace goodputsim::sim
