#include "scenarios/simulate/collective.h"

#include <boost/math/tools/roots.hpp>
#include <cmath>
#include <utility>

#include "absl/strings/str_join.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/schema/version.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/congestion.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/cluster/unvalidated.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "workloads/collectives/tuner.h"
#include "workloads/execution/execution.h"

namespace goodputsim::scenarios {
namespace {

absl::Status CheckAlgorithm(const std::string& key, const std::string& name,
                            sim::Collective collective, const workloads::Shape& shape) {
  if (name == "auto") return absl::OkStatus();
  const workloads::Algorithm* algorithm = workloads::FindAlgorithm(name);
  if (algorithm == nullptr)
    return BadInput(key, "unknown algorithm ", Excerpt(name), ".",
                    SuggestOrList(name, AlgorithmNames()));
  if (algorithm->supports(collective, shape)) return absl::OkStatus();
  if (algorithm == &workloads::kAcrossSites && workloads::IsMadeOfPasses(collective) &&
      shape.members > 1) {
    return BadInput(
        key, name,
        " needs ranks in several sites. Set cluster.sites, or choose another algorithm.");
  }
  workloads::Shape with_sharp = shape;
  with_sharp.scale_up_reduces = with_sharp.fabric_reduces = true;
  if (algorithm->supports(collective, with_sharp)) {
    return BadInput(
        key, name,
        " needs switches that reduce, and these ranks have none between them. Set cluster.",
        shape.island_count() > 1 ? "fabric" : "scale_up",
        ".in_network_reduction to true, or choose another algorithm.");
  }
  if (shape.members < 2) return absl::OkStatus();
  std::vector<std::string> others = {"auto"};
  for (const workloads::Algorithm* other : workloads::AllAlgorithms()) {
    if (other->supports(collective, shape)) others.emplace_back(other->name);
  }
  return BadInput(key, name, " has no ", sim::NameOf(collective),
                  ". Use one of: ", absl::StrJoin(others, ", "), ".");
}

// Finds the size at which the streamed ring and tree take the same time, by bisection.
absl::Status CompareRingAndTree(sim::Collective collective, const workloads::Network& network,
                                const workloads::Shape& shape,
                                std::span<const AcceleratorId> members,
                                schema::CollectiveResult& result) {
  workloads::Network ring = network;
  workloads::Network tree = network;
  ring.library.algorithm = &workloads::kRing;
  tree.library.algorithm = &workloads::kDoubleBinaryTree;
  if (shape.members < 2 || !workloads::kDoubleBinaryTree.supports(collective, shape))
    return absl::OkStatus();
  workloads::TransferTimer ring_timer(ring, members);
  workloads::TransferTimer tree_timer(tree, members);
  const auto time_both =
      [&](double size) -> absl::StatusOr<schema::CollectiveResult::RingTreePoint> {
    schema::CollectiveResult::RingTreePoint point;
    point.set_size_bytes(Bytes::Round(size).count());
    ASSIGN_OR_RETURN(const Duration ring_time, ring_timer.Time({collective, Bytes::Round(size)}));
    ASSIGN_OR_RETURN(const Duration tree_time, tree_timer.Time({collective, Bytes::Round(size)}));
    point.set_ring_s(ring_time.seconds());
    point.set_tree_s(tree_time.seconds());
    return point;
  };
  for (const schema::CollectiveResult::Point& point : result.points()) {
    ASSIGN_OR_RETURN(*result.add_ring_against_tree(),
                     time_both(static_cast<double>(point.size_bytes())));
  }
  constexpr double kSmallest = 1;
  constexpr double kLargest = 1e13;
  ASSIGN_OR_RETURN(const auto smallest, time_both(kSmallest));
  ASSIGN_OR_RETURN(const auto largest, time_both(kLargest));
  if (smallest.tree_s() >= smallest.ring_s() || largest.tree_s() <= largest.ring_s())
    return absl::OkStatus();
  // What could be routed at both ends can be routed between them.
  const auto side = [&](double log_size) {
    const auto point = time_both(std::exp(log_size)).value();
    return point.tree_s() < point.ring_s() ? -1.0 : 1.0;
  };
  const auto close = [](double low, double high) { return high - low <= std::log1p(1e-5); };
  const auto bracket =
      boost::math::tools::bisect(side, std::log(kSmallest), std::log(kLargest), close);
  result.set_crossover_bytes(std::round(std::exp(bracket.second)));
  return absl::OkStatus();
}

schema::CollectiveResult::Point DescribePoint(const sim::Transfer& transfer,
                                              const workloads::Shape& shape,
                                              const workloads::CollectiveLibrary& library,
                                              Duration time) {
  const workloads::Method method = workloads::ChooseMethod(transfer, shape, library);
  const bool moves_data = shape.members > 1 && transfer.size.count() > 0;
  schema::CollectiveResult::Point point;
  point.set_size_bytes(transfer.size.count());
  point.set_algorithm(shape.members < 2 && library.algorithm != nullptr ? library.algorithm->name
                                                                        : method.algorithm->name);
  point.set_time_s(time.seconds());
  if (!moves_data) return point;
  if (library.tunes) point.set_protocol(workloads::NameOf(method.protocol));
  point.set_closed_form_s(method.closed_form_s);
  if (time == Duration()) return point;
  point.set_algbw_bytes_per_s(transfer.size.value() / time.seconds());
  point.set_busbw_bytes_per_s(point.algbw_bytes_per_s() *
                              BusFactor(sim::NameOf(transfer.collective), shape.members));
  return point;
}

absl::StatusOr<int> CountRanks(const CollectiveRequest& request, int accelerators,
                               Warnings& warnings) {
  const int64_t ranks = request.ranks.value_or(accelerators);
  if (ranks < 1 || ranks > accelerators) {
    return BadInput("--ranks", FormatCount(ranks), " ranks do not fit: the cluster has ",
                    FormatCount(accelerators), " accelerators. Give 1 to ",
                    FormatCount(accelerators), ", or raise cluster.nodes.");
  }
  if (ranks == 1)
    warnings.emplace_back("A collective of one rank moves no data, and takes no time.");
  return static_cast<int>(ranks);
}

}  // namespace

absl::StatusOr<schema::CollectiveResult> SimulateCollective(schema::Scenario scenario,
                                                            const CollectiveRequest& request,
                                                            const Options& options) {
  Warnings warnings;
  ASSIGN_OR_RETURN(workloads::Network network, ResolveBareNetwork(scenario, warnings));
  WarnOfUnvalidatedCollectives(scenario.cluster(), warnings);
  ASSIGN_OR_RETURN(const sim::Collective collective, ParseOperation(request.op));
  ASSIGN_OR_RETURN(const int ranks, CountRanks(request, network.cluster.accelerators(), warnings));
  ASSIGN_OR_RETURN(const std::vector<AcceleratorId> members,
                   PlaceRanks(scenario, network.cluster, ranks));
  ASSIGN_OR_RETURN(const workloads::Shape shape, workloads::ShapeOf(network.cluster, members));
  if (!request.algorithm.empty()) {
    RETURN_IF_ERROR(CheckAlgorithm("--algorithm", request.algorithm, collective, shape));
    network.library.algorithm = workloads::FindAlgorithm(request.algorithm);
  } else if (const workloads::Algorithm* pinned = network.library.algorithm) {
    RETURN_IF_ERROR(CheckAlgorithm("job.collective_algorithm", pinned->name, collective, shape));
  }

  schema::CollectiveResult result;
  Bytes largest(-1);
  for (const Bytes size : request.sizes) {
    const auto progress = [&](absl::string_view /*activity*/, double fraction) {
      if (!options.progress) return;
      options.progress("Simulating", (result.points_size() + fraction) /
                                         static_cast<double>(request.sizes.size()));
    };
    progress("", 0);
    const sim::Transfer transfer = {collective, size};
    const absl::StatusOr<sim::Outcome> outcome =
        workloads::Execute(workloads::SingleTransfer(transfer, ranks), network, members,
                           {.fold = options.fold,
                            .per_message = options.per_message,
                            .progress = progress,
                            .max_events = kMaxEvents});
    // There is no job here: what the executor blames on one comes from the size.
    if (KeyOf(outcome.status()) == "job") return BadInput("--size", outcome.status().message());
    RETURN_IF_ERROR(outcome.status());
    *result.add_points() = DescribePoint(transfer, shape, network.library, outcome->time);
    if (size <= largest) continue;
    largest = size;
    *result.mutable_network() =
        SummariseNetwork(network.cluster, outcome->link_bytes, outcome->time.seconds());
    DescribeCongestion(
        network, *outcome, [](int /*group*/) { return "the collective"; },
        *result.mutable_network());
  }
  // The windows of an AllToAll's many connections can fill a switch's buffer where hashes collide.
  WarnOfCongestionModel(network,
                        collective == sim::Collective::kAllToAll &&
                            network.cluster.spec().fabric.routing == topology::Routing::kEcmp &&
                            shape.island_count() > 2,
                        warnings);
  if (request.ring_against_tree)
    RETURN_IF_ERROR(CompareRingAndTree(collective, network, shape, members, result));

  result.set_format(kFormatVersion);
  result.set_version(kVersion);
  result.set_seed(scenario.seed());
  result.set_op(request.op);
  result.set_ranks(ranks);
  result.mutable_warnings()->Assign(warnings.begin(), warnings.end());
  *result.mutable_scenario() = std::move(scenario);
  return result;
}

}  // namespace goodputsim::scenarios
