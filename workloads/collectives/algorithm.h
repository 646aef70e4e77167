// A collective algorithm: which collectives it has, its messages, and its alpha-beta form.
//
// To add one, write a file that defines an Algorithm, declare it below, and list it in
// algorithms.cc.
#pragma once

#include <span>

#include "absl/strings/string_view.h"
#include "sim/program/program.h"
#include "workloads/collectives/library.h"
#include "workloads/collectives/pattern.h"
#include "workloads/collectives/shape.h"

namespace goodputsim::workloads {

// Time = latency + size x seconds per byte.
struct LinearTime {
  double Seconds(double bytes) const { return latency_s + bytes * seconds_per_byte; }
  LinearTime operator+(LinearTime other) const {
    return {latency_s + other.latency_s, seconds_per_byte + other.seconds_per_byte};
  }
  LinearTime Times(double count) const { return {latency_s * count, seconds_per_byte * count}; }

  double latency_s = 0;
  double seconds_per_byte = 0;
};

// The closed form of an algorithm whose time is linear in the size.
template <LinearTime (*kForm)(sim::Collective, const Shape&, const Hops&)>
double LinearForm(sim::Collective collective, const Shape& shape, const Hops& hops, double bytes) {
  return kForm(collective, shape, hops).Seconds(bytes);
}

// Of equal choices, the first is taken.
inline constexpr Protocol kRingProtocols[] = {Protocol::kSimple, Protocol::kLl128, Protocol::kLl};
inline constexpr Protocol kPointToPointProtocols[] = {Protocol::kPointToPoint,
                                                      Protocol::kPointToPointLl};

// All functions are for groups of two or more members. The first member is the root.
struct Algorithm {
  const char* name;
  bool (*supports)(sim::Collective, const Shape&);
  void (*describe)(sim::Collective, const Shape&, Pattern&);
  // From nominal hops alone: it knows no routes and no contention.
  double (*closed_form)(sim::Collective, const Shape&, const Hops&, double bytes);
  std::span<const Protocol> protocols = kRingProtocols;
  // Whether it pays the library's tree factors when it spans islands.
  bool is_tree = false;
  // How many peers a member serves at once, if that grows with the group.
  int (*peers)(sim::Collective, const Shape&) = nullptr;
  // It goes in rounds, in each of which a member has one peer, and the members drift apart.
  bool in_rounds = false;
};

extern const Algorithm kRing, kDoubleBinaryTree, kBinomialTree, kHalvingDoubling, kHierarchical,
    kInNetworkReduction, kDirect, kPairwise, kAcrossSites;

std::span<const Algorithm* const> AllAlgorithms();
// Null if there is none of that name, as for "auto".
const Algorithm* FindAlgorithm(absl::string_view name);

// A reduce-scatter and an all-gather are one pass each, and an all-reduce is both.
constexpr bool IsMadeOfPasses(sim::Collective collective) {
  return collective == sim::Collective::kAllReduce || collective == sim::Collective::kAllGather ||
         collective == sim::Collective::kReduceScatter;
}
constexpr bool IsRooted(sim::Collective collective) {
  return collective == sim::Collective::kBroadcast || collective == sim::Collective::kReduce;
}
constexpr int PassesOf(sim::Collective collective) {
  return collective == sim::Collective::kAllReduce ? 2 : 1;
}
constexpr TreeFlow TreeFlowOf(sim::Collective collective) {
  if (collective == sim::Collective::kAllReduce) return TreeFlow::kUpThenDown;
  return collective == sim::Collective::kReduce ? TreeFlow::kUp : TreeFlow::kDown;
}

}  // namespace goodputsim::workloads
