#include "sim/gangs/gang_program.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

namespace goodputsim::sim {
namespace {

// By port, if it is every gang's own and equally fast in all: the carrier of one of them.
using OwnCarriers = std::vector<std::optional<uint32_t>>;

bool TakeSameFixedTimes(const Traffic& traffic, uint32_t carrier, uint32_t other) {
  const auto same = [&](const RoutedTransfer& one, const RoutedTransfer& two) {
    const std::optional<Duration> time = traffic.FixedTime(one);
    const std::optional<Duration> other_time = traffic.FixedTime(two);
    return time && other_time && std::abs((*time - *other_time).ticks()) <= 1;
  };
  return std::ranges::equal(traffic.group_transfers[carrier].Of(traffic.transfers),
                            traffic.group_transfers[other].Of(traffic.transfers), same);
}

std::vector<OwnCarriers> FindOwnPorts(const Workload& workload, const Usage& usage,
                                      const Gangs& gangs, const BundledTraffic& bundled) {
  std::vector<OwnCarriers> own(workload.programs.size());
  for (const Gangs::Gang& gang : gangs.gangs) {
    const std::vector<Port>& ports = workload.programs[gang.program].ports;
    OwnCarriers& carriers = own[gang.program];
    const bool first = carriers.empty();
    carriers.resize(ports.size());
    for (size_t port = 0; port < ports.size(); ++port) {
      const uint32_t index = gangs.ports[gang.first_port + port].bundle;
      const uint32_t carrier = bundled.carriers[index].begin;
      if (first) carriers[port] = carrier;
      const Gangs::Bundle& bundle = gangs.bundles[index];
      if (!carriers[port] || bundle.ends.size() > 1 || bundle.groups.size() > 1 ||
          ports[port].receives_only || usage.programs[gang.program].ports[port].most_left > 0 ||
          !TakeSameFixedTimes(bundled.traffic, carrier, *carriers[port])) {
        carriers[port].reset();
      }
    }
  }
  return own;
}

void AddWork(const Operation& operation, double runs, Work& work) {
  const double ticks = runs * static_cast<double>(operation.time.ticks());
  if (operation.kind == Operation::Kind::kDelay) {
    work.fixed += ticks;
  } else {
    (operation.scales_with_load ? work.loaded : work.paced) += ticks;
  }
}

GangProgram Compile(const Program& program, const Usage& usage, const ProgramUsage& used,
                    const OwnCarriers& own, const Traffic& traffic) {
  using Kind = GangOperation::Kind;
  std::vector<double> runs(program.blocks.size());
  for (const Call& call : program.streams.front()) runs[call.block] += std::max(call.repeat, 0);
  GangProgram compiled;
  compiled.blocks.resize(runs.size());
  double most_posts = 0;
  for (size_t port = 0; port < own.size(); ++port) {
    double posts = 0;
    for (const PortUsage::Posts& some : used.ports[port].posts) posts += some.count;
    if (!own[port] || posts <= most_posts) continue;
    most_posts = posts;
    compiled.own_port = port;
  }
  for (size_t b = 0; b < runs.size(); ++b) {
    if (runs[b] == 0 || own.size() != program.ports.size()) continue;
    std::vector<GangOperation>& block = compiled.blocks[b];
    for (const Operation& operation : program.blocks[b].operations) {
      if (block.empty() || block.back().kind != Kind::kNothing) block.emplace_back();
      GangOperation& next = block.back();
      const bool posts = operation.kind == Operation::Kind::kPost;
      if (!posts && operation.kind != Operation::Kind::kWait) {
        AddWork(operation, 1, next.work);
        AddWork(operation, runs[b], compiled.work[Index(operation.activity)]);
        continue;
      }
      next.port = static_cast<uint16_t>(operation.target);
      next.activity = program.ports[next.port].activity;
      next.argument = posts ? usage.canonical_transfer[operation.argument] : operation.argument;
      next.kind = posts ? Kind::kPost : Kind::kWait;
      const std::optional<uint32_t> carrier = own[next.port];
      if (!carrier || compiled.own_port != next.port) continue;
      next.kind = posts ? Kind::kOwnPost : Kind::kOwnWait;
      if (!posts) continue;
      const std::optional<Duration> time =
          traffic.FixedTime(traffic.TransferOf(*carrier, next.argument));
      next.ticks = static_cast<double>(time.value_or(Duration()).ticks());
    }
  }
  return compiled;
}

}  // namespace

std::vector<GangProgram> CompileForGangs(const Workload& workload, const Usage& usage,
                                         const Gangs& gangs, const BundledTraffic& bundled) {
  const std::vector<OwnCarriers> own = FindOwnPorts(workload, usage, gangs, bundled);
  std::vector<GangProgram> programs;
  programs.reserve(own.size());
  for (size_t p = 0; p < own.size(); ++p)
    programs.push_back(
        Compile(workload.programs[p], usage, usage.programs[p], own[p], bundled.traffic));
  return programs;
}

}  // namespace goodputsim::sim
