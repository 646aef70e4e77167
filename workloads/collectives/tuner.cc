#include "workloads/collectives/tuner.h"

#include <algorithm>

namespace goodputsim::workloads {
namespace {

using sim::Collective;

sim::AlphaBeta WithCosts(sim::AlphaBeta wire, double hop_s, double efficiency) {
  return {wire.alpha_s + hop_s, wire.beta_bytes_per_s * efficiency};
}

Method Price(const sim::Transfer& transfer, const Shape& shape, const CollectiveLibrary& library,
             const Algorithm& algorithm, Protocol protocol) {
  Method method{&algorithm, protocol, library.costs(protocol)};
  ProtocolCosts& costs = method.costs;
  if (library.tunes) costs.network_efficiency *= transfer.network_share;
  const bool to_one_peer =
      transfer.collective == Collective::kSend || transfer.collective == Collective::kSendRecv;
  costs.scale_up_efficiency *= to_one_peer ? shape.scale_up_pair_share : shape.scale_up_share;
  if (algorithm.is_tree && shape.island_count() > 1) {
    costs.scale_up_efficiency *= library.tree_efficiency;
    if (shape.island_count() > 2) costs.scale_up_efficiency *= library.deep_tree_efficiency;
    costs.network_hop_s *= library.tree_hop_factor;
  }
  const Hops hops = {WithCosts(shape.wires.inside, costs.scale_up_hop_s, costs.scale_up_efficiency),
                     WithCosts(shape.wires.near, costs.network_hop_s, costs.network_efficiency),
                     WithCosts(shape.wires.far, costs.network_hop_s, costs.network_efficiency)};
  method.overhead_s = costs.setup_s + (shape.island_count() > 1 ? costs.network_setup_s : 0);
  if (algorithm.peers != nullptr) {
    method.overhead_s +=
        costs.per_peer_s * std::max(algorithm.peers(transfer.collective, shape) - 1, 0);
  }
  if (IsMadeOfPasses(transfer.collective) || transfer.collective == Collective::kAllToAll) {
    // An all-reduce's two passes share the step in which the part is copied.
    const double own_part = transfer.size.value() / shape.members / PassesOf(transfer.collective);
    method.overhead_s += costs.local_copy * own_part / hops.inside.beta_bytes_per_s;
  }
  LinearTime form = algorithm.closed_form(transfer.collective, shape, hops);
  // Copies are passed on while others still arrive, so the slower of the two legs decides.
  const double passed_on = transfer.fan_out * (1 - 1.0 / shape.largest_island);
  form.seconds_per_byte = std::max(form.seconds_per_byte, passed_on / hops.inside.beta_bytes_per_s);
  method.closed_form_s = method.overhead_s + form.Seconds(transfer.size.value());
  return method;
}

}  // namespace

Method ChooseMethod(const sim::Transfer& transfer, const Shape& shape,
                    const CollectiveLibrary& library) {
  Method best;
  const auto consider = [&](const Algorithm* algorithm) {
    if (algorithm == nullptr || !algorithm->supports(transfer.collective, shape)) return;
    for (const Protocol protocol : algorithm->protocols) {
      const Method method = Price(transfer, shape, library, *algorithm, protocol);
      if (best.algorithm == nullptr || method.closed_form_s < best.closed_form_s) best = method;
    }
  };
  // Kernels that relay tokens have one way to do it.
  consider(transfer.fan_out > 0 ? &kDirect : library.algorithm);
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
