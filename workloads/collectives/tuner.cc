#include "workloads/collectives/tuner.h"

#include <algorithm>

namespace goodputsim::workloads {
namespace {

using sim::Collective;

sim::AlphaBeta WithCosts(sim::AlphaBeta wire, double hop_s, double efficiency) {
  return {wire.alpha_s + hop_s, wire.beta_bytes_per_s * efficiency};
}

// What the link between two sites needs, under an algorithm whose form knows nothing of it.
double SecondsOnSiteLink(Collective collective, const Shape& shape, const Hops& hops,
                         double bytes) {
  double pairs = collective == Collective::kSendRecv ? 1 : shape.channels;
  const double crossings = IsRooted(collective) ? static_cast<double>(shape.sites.size()) - 1 : 1;
  if (collective == Collective::kAllToAll) {
    pairs = 1.0 * shape.sites[0].members * shape.sites[1].members;
    bytes *= pairs / shape.members;
  }
  return crossings * hops.between_sites.alpha_s +
         bytes / std::min(hops.between_sites.beta_bytes_per_s, pairs * hops.site_pair_bytes_per_s);
}

Method Price(const sim::Transfer& transfer, const Shape& shape, const CollectiveLibrary& library,
             const Algorithm& algorithm, Protocol protocol) {
  Method method{&algorithm, protocol, library.costs(protocol)};
  ProtocolCosts& costs = method.costs;
  if (library.tunes) costs.network_efficiency *= transfer.network_share;
  if (algorithm.is_tree && shape.island_count() > 1) {
    costs.scale_up_efficiency *= library.tree_efficiency;
    if (shape.island_count() > 2) costs.scale_up_efficiency *= library.deep_tree_efficiency;
    costs.network_hop_s *= library.tree_hop_factor;
  }
  if (&algorithm == &kRing && shape.island_count() > 1)
    costs.scale_up_efficiency *= library.wide_ring_efficiency;
  Hops hops = {WithCosts(shape.wires.inside, costs.scale_up_hop_s, costs.scale_up_efficiency),
               WithCosts(shape.wires.near, costs.network_hop_s, costs.network_efficiency),
               WithCosts(shape.wires.far, costs.network_hop_s, costs.network_efficiency),
               WithCosts(shape.wires.between_sites, costs.network_hop_s, costs.network_efficiency),
               shape.wires.site_pair_bytes_per_s,
               costs.network_round_s,
               costs.chunks_in_flight};
  method.overhead_s = costs.setup_s + (shape.island_count() > 1 ? costs.network_setup_s : 0);
  if (algorithm.peers != nullptr) {
    method.overhead_s +=
        costs.per_peer_s * std::max(algorithm.peers(transfer.collective, shape) - 1, 0);
  }
  if (&algorithm == &kDirect && transfer.collective == Collective::kAllToAll)
    method.overhead_s += costs.network_peer_s * (shape.members - shape.largest_island);
  if (IsMadeOfPasses(transfer.collective) || transfer.collective == Collective::kAllToAll) {
    // An all-reduce's two passes share the step in which the part is copied.
    const double own_part = transfer.size.value() / shape.members / PassesOf(transfer.collective);
    method.overhead_s += costs.local_copy * own_part / hops.inside.beta_bytes_per_s;
  }
  const bool to_one_peer = algorithm.in_rounds || transfer.collective == Collective::kSend ||
                           transfer.collective == Collective::kSendRecv;
  hops.inside.beta_bytes_per_s *= to_one_peer ? shape.scale_up_pair_share : shape.scale_up_share;
  const double bytes = transfer.size.value();
  double seconds = algorithm.closed_form(transfer.collective, shape, hops, bytes);
  if (shape.sites.size() > 1 && !IsMadeOfPasses(transfer.collective))
    seconds = std::max(seconds, SecondsOnSiteLink(transfer.collective, shape, hops, bytes));
  if (transfer.fan_out > 0) {
    // Copies are passed on while others still arrive, so the slower of the two legs decides.
    const double passed_on = bytes * transfer.fan_out * (1 - 1.0 / shape.largest_island);
    seconds = std::max(seconds, algorithm.closed_form(transfer.collective, shape, hops, 0) +
                                    passed_on / hops.inside.beta_bytes_per_s);
  }
  method.closed_form_s = method.overhead_s + seconds;
  return method;
}

// NCCL's tuner caps the bandwidth of its low-latency protocols between nodes, and so leaves them
// for large rings sooner than their true times would have it. Between sites they would save
// nothing, and waste a link that the closed form does not know to be shared.
bool RulesOut(const Algorithm& algorithm, Protocol protocol, const sim::Transfer& transfer,
              const Shape& shape, const CollectiveLibrary& library) {
  if (protocol == algorithm.protocols.front()) return false;
  if (shape.sites.size() > 1) return true;
  const double largest = library.costs(protocol).largest_round_bytes;
  return &algorithm == &kRing && shape.island_count() > 1 && IsMadeOfPasses(transfer.collective) &&
         largest > 0 && transfer.size.value() / shape.members / shape.channels > largest;
}

}  // namespace

Method ChooseMethod(const sim::Transfer& transfer, const Shape& shape,
                    const CollectiveLibrary& library) {
  Method best;
  const auto consider = [&](const Algorithm* algorithm) {
    if (algorithm == nullptr || !algorithm->supports(transfer.collective, shape)) return;
    const bool is_pinned =
        library.protocol && std::ranges::count(algorithm->protocols, *library.protocol) > 0;
    for (const Protocol protocol : algorithm->protocols) {
      if (is_pinned && protocol != library.protocol) continue;
      if (!is_pinned && RulesOut(*algorithm, protocol, transfer, shape, library)) continue;
      const Method method = Price(transfer, shape, library, *algorithm, protocol);
      if (best.algorithm == nullptr || method.closed_form_s < best.closed_form_s) best = method;
    }
  };
  // Kernels that relay tokens have one way to do it.
  consider(transfer.fan_out > 0 ? &kDirect : library.algorithm);
  if (best.algorithm == nullptr) consider(&kAcrossSites);
  if (best.algorithm != nullptr) return best;

  consider(&kRing);
  if (library.tunes && transfer.collective == Collective::kAllReduce) {
    // NCCL's tree within one node is a chain, which gains nothing over its ring.
    if (shape.island_count() > 1) consider(&kDoubleBinaryTree);
    if (shape.members > 2) consider(&kInNetworkReduction);
  }
  if (best.algorithm == nullptr && !library.tunes) consider(&kPairwise);
  if (best.algorithm == nullptr) consider(&kDirect);
  return best;
}

Protocol ChooseSendProtocol(Bytes size, bool leaves_island, Bandwidth wire,
                            const CollectiveLibrary& library) {
  return std::ranges::min(kPointToPointProtocols, {}, [&](Protocol protocol) {
    const ProtocolCosts& costs = library.costs(protocol);
    const double efficiency = leaves_island ? costs.network_efficiency : costs.scale_up_efficiency;
    return costs.setup_s +
           (leaves_island ? costs.network_setup_s + costs.network_hop_s : costs.scale_up_hop_s) +
           size.value() / (efficiency * wire.bytes_per_s());
  });
}

const char* NameOf(Protocol protocol) {
  constexpr const char* kNames[kProtocolCount] = {"LL",     "LL128",  "Simple",
                                                  "Simple", "Simple", "LL"};
  return kNames[static_cast<int>(protocol)];
}

}  // namespace goodputsim::workloads
