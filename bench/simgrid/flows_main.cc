// The same flows, on the same links and routes, in goodputsim's network and in SimGrid's. Prints
// the CPU time of each, and the largest relative difference between two finish times.
//
// Usage: flows permutation|random
#include <algorithm>
#include <boost/random/uniform_int_distribution.hpp>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "bench/simgrid/engine.h"
#include "sim/base/random.h"
#include "sim/engine/engine.h"
#include "sim/network/max_min_network.h"
#include "topology/cluster/cluster.h"

namespace goodputsim::bench {
namespace {

struct Flow {
  int from;
  int to;
  double start_s;
  uint64_t bytes;
};

struct Case {
  topology::ClusterSpec spec;
  std::vector<Flow> flows;
};

struct Finishes {
  std::vector<double> seconds;
  double cpu_s = 0;
};

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

int Draw(RandomStream& stream, int low, int high) {
  return boost::random::uniform_int_distribution<int>(low, high)(stream);
}

topology::ClusterSpec FatTree(int hosts) {
  topology::ClusterSpec spec{.nodes = hosts, .accelerators_per_node = 1};
  spec.fabric.kind = topology::FabricKind::kFatTree;
  spec.fabric.routing = topology::Routing::kEcmp;
  return spec;
}

// Each of 4,096 hosts sends 1 MB to 1 GB to another, and no host receives twice.
Case Permutation(RandomStream& stream) {
  Case result{FatTree(4096), {}};
  std::vector<int> peers(result.spec.nodes);
  std::iota(peers.begin(), peers.end(), 0);
  for (int host = result.spec.nodes - 1; host > 0; --host) {
    std::swap(peers[host], peers[Draw(stream, 0, host - 1)]);
  }
  for (int host = 0; host < result.spec.nodes; ++host) {
    result.flows.push_back({host, peers[host], 0, static_cast<uint64_t>(Draw(stream, 1e6, 1e9))});
  }
  return result;
}

// 2,000 flows between random hosts, starting at random times, under 3:1 oversubscription.
Case RandomFlows(RandomStream& stream) {
  Case result{FatTree(384), {}};
  result.spec.fabric.oversubscription = {3};
  std::set<std::pair<int, int>> pairs;
  for (double start_s = 0; result.flows.size() < 2000;) {
    const int from = Draw(stream, 0, result.spec.nodes - 1);
    const int to = Draw(stream, 0, result.spec.nodes - 1);
    if (from == to || !pairs.emplace(from, to).second) continue;
    start_s += Draw(stream, 0, 100) * 1e-6;
    result.flows.push_back({from, to, start_s, static_cast<uint64_t>(Draw(stream, 1e6, 1e9))});
  }
  return result;
}

sim::FlowSystem RouteAll(const Case& test) {
  const topology::Cluster cluster = topology::BuildCluster(test.spec).value();
  sim::FlowSystem system({cluster.links().begin(), cluster.links().end()});
  for (const Flow& flow : test.flows) {
    std::vector<sim::LinkShare> route;
    cluster.Route(MakeId<AcceleratorId>(flow.from), MakeId<AcceleratorId>(flow.to), 0, 1, route)
        .IgnoreError();  // An intact fat-tree joins every pair.
    system.Add(route, static_cast<int32_t>(system.route_count()));
  }
  return system;
}

// The time includes building the fabric and routing.
Finishes RunOwn(const Case& test) {
  const double began = CpuSeconds();
  const sim::FlowSystem system = RouteAll(test).WithContendedLinksOnly();
  enum Kind : int32_t { kStart, kDrained };
  sim::Engine engine;
  sim::MaxMinNetwork network(engine, system);
  for (uint32_t f = 0; f < test.flows.size(); ++f) {
    engine.SetTimer(Duration::Seconds(test.flows[f].start_s), {kStart, f});
  }
  std::vector<double> seconds(test.flows.size());
  while (const std::optional<sim::Event> event = engine.Next()) {
    const uint32_t f = event->index;
    if (event->kind == kDrained) {
      seconds[f] = engine.now().seconds();
    } else {
      network.Start(MakeId<sim::RouteId>(f), static_cast<double>(test.flows[f].bytes),
                    Bandwidth::Unlimited(), {kDrained, f});
    }
  }
  return {seconds, CpuSeconds() - began};
}

std::vector<s4u::Host*> CopyToSimGrid(const Case& test) {
  const sim::FlowSystem system = RouteAll(test);
  s4u::NetZone* zone = s4u::create_full_zone("fabric");
  std::vector<s4u::Host*> hosts;
  for (int host = 0; host < test.spec.nodes; ++host) {
    hosts.push_back(zone->create_host("host" + std::to_string(host), 1e9)->seal());
  }
  std::vector<s4u::Link*> links;
  for (const sim::Link& link : system.links()) {
    const std::string name = "link" + std::to_string(links.size());
    links.push_back(zone->create_link(name, link.capacity.bytes_per_s())->seal());
  }
  for (size_t f = 0; f < test.flows.size(); ++f) {
    std::vector<s4u::LinkInRoute> route;
    for (const sim::LinkShare& share : system.shares(MakeId<sim::RouteId>(f))) {
      route.emplace_back(links[Index(share.link)]);
    }
    zone->add_route(hosts[test.flows[f].from]->get_netpoint(),
                    hosts[test.flows[f].to]->get_netpoint(), nullptr, nullptr, route, false);
  }
  zone->seal();
  return hosts;
}

// The time is that of the simulation alone.
Finishes RunSimGrid(const Case& test) {
  const s4u::Engine& engine = StartSimGrid();
  const std::vector<s4u::Host*> hosts = CopyToSimGrid(test);
  std::vector<double> seconds(test.flows.size());
  for (size_t f = 0; f < test.flows.size(); ++f) {
    s4u::Actor::create("sender", hosts[test.flows[f].from], [&, f] {
      const Flow& flow = test.flows[f];
      s4u::this_actor::sleep_until(flow.start_s);
      s4u::Comm::sendto(hosts[flow.from], hosts[flow.to], flow.bytes);
      seconds[f] = s4u::Engine::get_clock();
    });
  }
  const double began = CpuSeconds();
  engine.run();
  return {seconds, CpuSeconds() - began};
}

void Compare(bool permutation) {
  RandomStream stream = MakeRandomStream(1, "flows", 0);
  const Case test = permutation ? Permutation(stream) : RandomFlows(stream);
  const Finishes own = RunOwn(test);
  const Finishes peer = RunSimGrid(test);
  double difference = 0;
  for (size_t f = 0; f < test.flows.size(); ++f) {
    const double took = peer.seconds[f] - test.flows[f].start_s;
    difference = std::max(difference, std::fabs(own.seconds[f] - peer.seconds[f]) / took);
  }
  std::printf("{\"cpu_s\": %g, \"simgrid_cpu_s\": %g, \"largest_difference\": %g}\n", own.cpu_s,
              peer.cpu_s, difference);
}

}  // namespace
}  // namespace goodputsim::bench

int main(int argc, char** argv) {
  const std::string pattern = argc == 2 ? argv[1] : "";
  if (pattern != "permutation" && pattern != "random") {
    std::fputs("Usage: flows permutation|random\n", stderr);
    return 2;
  }
  goodputsim::bench::Compare(pattern == "permutation");
}
