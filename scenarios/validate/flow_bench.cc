#include "scenarios/validate/flow_bench.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "sim/engine/engine.h"
#include "sim/network/models.h"

namespace goodputsim::scenarios {
namespace {

constexpr int32_t kFlowEnded = 0;
constexpr int32_t kTimeIsUp = 1;

// Flow i is route i.
sim::FlowSystem SystemOf(const FlowBench& bench) {
  std::map<std::pair<std::string, std::string>, LinkId> numbers;
  std::vector<sim::Link> links;
  std::vector<std::vector<sim::LinkShare>> paths;
  for (const BenchFlow& flow : bench.flows) {
    std::vector<sim::LinkShare>& path = paths.emplace_back();
    for (size_t hop = 0; hop + 1 < flow.path.size(); ++hop) {
      const auto [entry, added] =
          numbers.try_emplace({flow.path[hop], flow.path[hop + 1]}, MakeId<LinkId>(links.size()));
      if (added)
        links.push_back(
            {Bandwidth(bench.link_bytes_per_s), true, hop > 0, hop + 2 < flow.path.size()});
      path.push_back({entry->second, 1});
    }
  }
  sim::FlowSystem system(std::move(links));
  system.SetCongestion(bench.congestion);
  for (const std::vector<sim::LinkShare>& path : paths) {
    system.Add(path, static_cast<int32_t>(system.route_count()));
    std::vector<sim::Turn> turns;
    for (size_t hop = 1; hop < path.size(); ++hop)
      turns.push_back({path[hop - 1].link, path[hop].link, 1});
    if (bench.congestion.model != sim::Congestion::Model::kNone)
      system.SetPassage(__builtin_inf(), turns);
  }
  return system.WithContendedLinksOnly();
}

std::vector<double> RunBench(const FlowBench& bench, Duration until,
                             sim::Network::RateObserver observer) {
  const sim::FlowSystem system = SystemOf(bench);
  sim::Engine engine;
  const std::unique_ptr<sim::Network> network =
      sim::MakeNetwork(engine, system, std::move(observer));
  for (uint32_t f = 0; f < bench.flows.size(); ++f)
    network->Start(MakeId<sim::RouteId>(f), bench.flows[f].bytes, Bandwidth::Unlimited(),
                   {kFlowEnded, f});
  engine.SetTimer(until, {kTimeIsUp});
  std::vector<double> ends_s(bench.flows.size());
  for (std::optional<sim::Event> event = engine.Next(); event && event->kind == kFlowEnded;
       event = engine.Next())
    ends_s[event->index] = engine.now().seconds();
  return ends_s;
}

}  // namespace

std::vector<double> FlowBench::EndSeconds() const {
  return RunBench(*this, Duration::Never(), nullptr);
}

std::vector<double> FlowBench::Shares(double from_s, double until_s) const {
  // Each change of a rate counts for the time that is left.
  std::vector<double> shares(flows.size());
  std::vector<double> rates(flows.size());
  RunBench(
      *this, Duration::Seconds(until_s), [&](sim::RouteId route, Duration time, Bandwidth rate) {
        const double step =
            rate.bytes_per_s() - std::exchange(rates[Index(route)], rate.bytes_per_s());
        shares[Index(route)] += step / link_bytes_per_s *
                                (until_s - std::max(from_s, time.seconds())) / (until_s - from_s);
      });
  return shares;
}

}  // namespace goodputsim::scenarios
