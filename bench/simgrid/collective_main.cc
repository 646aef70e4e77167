// One 1 GiB collective in SimGrid, on the fat-tree of bench/scenarios/fat-tree.yaml. The ring's CPU
// time is the yardstick Y.
//
// Usage: collective ring|all_to_all
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "bench/simgrid/engine.h"

namespace goodputsim::bench {
namespace {

constexpr int kHosts = 1024;
constexpr uint64_t kMessageBytes = (uint64_t{1} << 30) / kHosts;

std::vector<s4u::Host*> BuildFatTree() {
  std::vector<s4u::Host*> hosts(kHosts);
  const s4u::ClusterCallbacks add_host([&](s4u::NetZone* zone, const auto&, unsigned long id) {
    hosts[id] = zone->create_host("host" + std::to_string(id), 1e9)->seal();
    return std::pair(hosts[id]->get_netpoint(), decltype(hosts[id]->get_netpoint())());
  });
  // 32 leaves of 32 hosts, each with two cables to each of 16 spines.
  s4u::create_fatTree_zone("fat-tree", nullptr, {2, {32, 32}, {1, 16}, {1, 2}}, add_host, 50e9,
                           1e-6, s4u::Link::SharingPolicy::SPLITDUPLEX)
      ->seal();
  return hosts;
}

// Every host sends to each of its next `peers` hosts, all at once.
void Round(const std::vector<s4u::Host*>& hosts, int peers) {
  std::vector<s4u::CommPtr> flows;
  for (int from = 0; from < kHosts; ++from) {
    for (int shift = 1; shift <= peers; ++shift) {
      flows.push_back(
          s4u::Comm::sendto_async(hosts[from], hosts[(from + shift) % kHosts], kMessageBytes));
    }
  }
  s4u::Comm::wait_all(flows);
}

void Simulate(bool ring) {
  const s4u::Engine& engine = StartSimGrid();
  const std::vector<s4u::Host*> hosts = BuildFatTree();
  s4u::Actor::create("driver", hosts[0], [&] {
    if (!ring) return Round(hosts, kHosts - 1);
    for (int round = 0; round < 2 * (kHosts - 1); ++round) Round(hosts, 1);
  });
  engine.run();
  std::printf("{\"time_s\": %.9g}\n", s4u::Engine::get_clock());
}

}  // namespace
}  // namespace goodputsim::bench

int main(int argc, char** argv) {
  const std::string collective = argc == 2 ? argv[1] : "";
  if (collective != "ring" && collective != "all_to_all") {
    std::fputs("Usage: collective ring|all_to_all\n", stderr);
    return 2;
  }
  goodputsim::bench::Simulate(collective == "ring");
}
