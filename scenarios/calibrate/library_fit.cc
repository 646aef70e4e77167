#include "scenarios/calibrate/library_fit.h"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <optional>
#include <utility>

#include "scenarios/files/text/number.h"
#include "scenarios/schema/choices.h"
#include "sim/base/status.h"
#include "workloads/collectives/tuner.h"

namespace goodputsim::scenarios {
namespace {

using workloads::CollectiveLibrary;
using workloads::ProtocolCosts;

struct CostKind {
  double ProtocolCosts::*member;
  bool between_nodes;
  bool is_efficiency;
  // On the squared logs of one protocol's factor, and of the one that all protocols share.
  double penalty;
  double shared_penalty;
};
// Hop times are held together tightly: a few nodes cannot tell them from set-up, and a large group
// multiplies them by thousands.
constexpr CostKind kCostKinds[] = {
    {&ProtocolCosts::network_efficiency, true, true, 3, 0.02},
    {&ProtocolCosts::scale_up_efficiency, false, true, 3, 0.02},
    {&ProtocolCosts::setup_s, false, false, 0.1, 0.02},
    {&ProtocolCosts::network_setup_s, true, false, 0.05, 0.02},
    {&ProtocolCosts::network_hop_s, true, false, 0.2, 1},
    {&ProtocolCosts::network_round_s, true, false, 0.5, 0.3},
    {&ProtocolCosts::scale_up_hop_s, false, false, 0.5, 0.3},
    {&ProtocolCosts::local_copy, false, false, 0.1, 0.02},
    {&ProtocolCosts::per_peer_s, false, false, 0.3, 0.1},
    {&ProtocolCosts::network_peer_s, true, false, 0.3, 0.1},
};
// On one library's departure from the others' costs between nodes.
constexpr double kOwnTimePenalty = 0.2;
constexpr double kOwnEfficiencyPenalty = 3;
// The payload's share of each protocol's bytes: no efficiency can be higher.
constexpr double kPayloadShare[workloads::kProtocolCount] = {0.5, 120.0 / 128, 1, 1, 1, 0.5};

class LibraryFit {
 public:
  LibraryFit(std::vector<CollectiveLibrary> start, std::span<const TimedCollective> rows,
             double small_weight)
      : libraries_(std::move(start)), rows_(rows), small_weight_(small_weight) {
    // Runs between nodes alone cannot tell these costs from those within one, which then stay put.
    const bool has_one_island = std::ranges::any_of(
        rows, [](const TimedCollective& row) { return row.shape.island_count() == 1; });
    for (const CostKind& kind : kCostKinds) {
      if (kind.between_nodes || has_one_island) AddKind(kind);
    }
    // Shared factors go first: while one protocol is cheap, the cost of the others has no effect.
    std::ranges::stable_sort(factors_, {}, &Factor::penalty);
    std::vector<size_t> tree_hops;
    for (size_t l = 0; l < libraries_.size(); ++l) {
      const Reach reach{.between_nodes = true, .library = l};
      AddFactor({AddCost(libraries_[l].tree_efficiency, 1)}, 0.3, reach);
      AddFactor({AddCost(libraries_[l].deep_tree_efficiency, 1)}, 0.3, reach);
      AddFactor({AddCost(libraries_[l].wide_ring_efficiency, 1)}, 10, reach);
      tree_hops.push_back(AddCost(libraries_[l].tree_hop_factor, 4));
    }
    AddFactor(tree_hops, 0.1, {.between_nodes = true});
  }

  std::vector<CollectiveLibrary> Run() {
    constexpr int kSweeps = 48;
    constexpr int kBits = 9;
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      // The loss has kinks and plateaus, so the reach of a step alternates.
      const double reach = 2.0 / (1 << 2 * (sweep % 3));
      // A protocol that is priced out early never comes back, so the penalties start high.
      const double stiffness = std::max(1.0, 100 * std::pow(0.8, sweep));
      for (Factor& factor : factors_) {
        const double start = factor.log_value;
        const auto loss_at = [&](double log_value) {
          Set(factor, log_value);
          return Loss(factor.rows) + stiffness * factor.penalty * log_value * log_value;
        };
        const double before = loss_at(start);
        const auto [best, after] =
            boost::math::tools::brent_find_minima(loss_at, start - reach, start + reach, kBits);
        Set(factor, after < before ? best : start);
      }
    }
    for (CollectiveLibrary& library : libraries_) {
      library.algorithm = nullptr;
      library.protocol.reset();
    }
    return libraries_;
  }

 private:
  struct Cost {
    double* value;
    double start;
    double most;
    double log_factor = 0;
  };
  struct Factor {
    std::vector<size_t> costs = {};
    std::vector<const TimedCollective*> rows = {};  // Those whose time it can change.
    double penalty = 0;
    double log_value = 0;
  };
  struct Reach {
    bool Includes(const TimedCollective& row) const {
      if (library && row.library != *library) return false;
      if (between_nodes && row.shape.island_count() == 1) return false;
      if (!protocol) return true;
      const sim::Collective collective = row.transfer.collective;
      if (protocol == workloads::Protocol::kInNetwork)
        return collective == sim::Collective::kAllReduce;
      return (std::ranges::count(workloads::kPointToPointProtocols, *protocol) > 0) !=
                 workloads::IsMadeOfPasses(collective) ||
             workloads::IsRooted(collective) || row.algorithm == &workloads::kDirect;
    }

    bool between_nodes = false;
    std::optional<size_t> library = {};
    std::optional<workloads::Protocol> protocol = {};
  };

  size_t AddCost(double& value, double most) {
    costs_.push_back({&value, value, std::max(most, value)});
    return costs_.size() - 1;
  }

  void AddFactor(std::vector<size_t> costs, double penalty, const Reach& reach) {
    // A cost of nothing stays so.
    if (std::ranges::all_of(costs, [&](size_t cost) { return costs_[cost].start == 0; })) return;
    Factor factor{.costs = std::move(costs), .penalty = penalty};
    for (const TimedCollective& row : rows_) {
      if (reach.Includes(row)) factor.rows.push_back(&row);
    }
    if (!factor.rows.empty()) factors_.push_back(std::move(factor));
  }

  void AddKind(const CostKind& kind) {
    std::vector<size_t> all;
    std::vector<std::vector<size_t>> of_library(libraries_.size());
    for (int p = 0; p < workloads::kProtocolCount; ++p) {
      const auto protocol = static_cast<workloads::Protocol>(p);
      std::vector<size_t> of_protocol;
      for (size_t l = 0; l < libraries_.size(); ++l) {
        const size_t cost = AddCost(libraries_[l].protocols[p].*kind.member,
                                    kind.is_efficiency ? kPayloadShare[p] : 1);
        all.push_back(cost);
        of_protocol.push_back(cost);
        of_library[l].push_back(cost);
        if (!kind.between_nodes) AddFactor({cost}, kind.penalty, {false, l, protocol});
      }
      if (kind.between_nodes) AddFactor(of_protocol, kind.penalty, {true, {}, protocol});
    }
    const double departure = kind.is_efficiency ? kOwnEfficiencyPenalty : kOwnTimePenalty;
    for (size_t l = 0; l < libraries_.size(); ++l) {
      AddFactor(of_library[l], kind.between_nodes ? departure : kind.shared_penalty,
                {kind.between_nodes, l});
    }
    if (kind.between_nodes) AddFactor(all, kind.shared_penalty, {.between_nodes = true});
  }

  void Set(Factor& factor, double log_value) {
    constexpr double kLeastFactor = 0.01;
    for (const size_t index : factor.costs) {
      Cost& cost = costs_[index];
      cost.log_factor += log_value - factor.log_value;
      *cost.value =
          std::min(cost.start * std::max(std::exp(cost.log_factor), kLeastFactor), cost.most);
    }
    factor.log_value = log_value;
  }

  double Loss(const std::vector<const TimedCollective*>& rows) {
    constexpr double kNoise = 0.035;  // Sites differ by this much. Less counts as its square.
    constexpr Bytes kLarge(int64_t{16} << 20);
    double loss = 0;
    for (const TimedCollective* timed : rows) {
      const TimedCollective& row = *timed;
      libraries_[row.library].algorithm = row.algorithm;
      libraries_[row.library].protocol = row.protocol;
      const double seconds =
          workloads::ChooseMethod(row.transfer, row.shape, libraries_[row.library]).closed_form_s;
      const double error = std::log(seconds * row.fabric_factor / row.measured_s);
      loss += (row.transfer.size < kLarge ? small_weight_ : 1) *
              std::sqrt(error * error + kNoise * kNoise);
    }
    return loss;
  }

  std::vector<CollectiveLibrary> libraries_;
  std::span<const TimedCollective> rows_;
  double small_weight_;
  std::vector<Cost> costs_;
  std::vector<Factor> factors_;
};

double ThreeDigits(double value) { return RoundToDigits(value, 3); }

void WriteCosts(const ProtocolCosts& costs, schema::ProtocolCosts& section) {
  constexpr double kLeastEfficiency = 0.001;
  section.set_setup(ThreeDigits(costs.setup_s));
  section.set_network_setup(ThreeDigits(costs.network_setup_s));
  section.set_scale_up_hop(ThreeDigits(costs.scale_up_hop_s));
  section.set_network_hop(ThreeDigits(costs.network_hop_s));
  section.set_scale_up_efficiency(
      std::max(ThreeDigits(costs.scale_up_efficiency), kLeastEfficiency));
  section.set_network_efficiency(std::max(ThreeDigits(costs.network_efficiency), kLeastEfficiency));
  section.set_local_copy(ThreeDigits(costs.local_copy));
  section.set_per_peer(ThreeDigits(costs.per_peer_s));
  if (costs.network_peer_s > 0) section.set_network_peer(ThreeDigits(costs.network_peer_s));
  if (costs.network_round_s > 0) section.set_network_round(ThreeDigits(costs.network_round_s));
  if (costs.chunks_in_flight > 1) section.set_chunks_in_flight(costs.chunks_in_flight);
  if (costs.largest_round_bytes > 0) section.set_largest_round(costs.largest_round_bytes);
}

}  // namespace

absl::StatusOr<TimedCollective> TimeOnNetwork(const sim::Transfer& transfer,
                                              const workloads::Network& network,
                                              std::span<const AcceleratorId> members,
                                              double measured_s) {
  TimedCollective row{.transfer = transfer, .shape = {}, .measured_s = measured_s};
  row.protocol = network.library.protocol;
  ASSIGN_OR_RETURN(row.shape, workloads::ShapeOf(network.cluster, members));
  ASSIGN_OR_RETURN(const Duration simulated,
                   workloads::UncontendedTime(transfer, network, members));
  row.simulated_s = simulated.seconds();
  row.fabric_factor =
      row.simulated_s / workloads::ChooseMethod(transfer, row.shape, network.library).closed_form_s;
  return row;
}

std::vector<CollectiveLibrary> FitLibraries(std::vector<CollectiveLibrary> start,
                                            std::span<const TimedCollective> rows,
                                            double small_weight) {
  return LibraryFit(std::move(start), rows, small_weight).Run();
}

schema::CollectiveLibrary ToSection(const CollectiveLibrary& library) {
  schema::CollectiveLibrary section;
  section.set_kind(WordFor(library.tunes ? LibraryKind::kNccl : LibraryKind::kIdeal));
  schema::ProtocolCosts* const protocols[] = {section.mutable_ll(),
                                              section.mutable_ll128(),
                                              section.mutable_simple(),
                                              section.mutable_in_network(),
                                              section.mutable_point_to_point(),
                                              section.mutable_point_to_point_ll()};
  for (int p = 0; p < workloads::kProtocolCount; ++p)
    WriteCosts(library.protocols[p], *protocols[p]);
  section.set_tree_efficiency(ThreeDigits(library.tree_efficiency));
  section.set_deep_tree_efficiency(ThreeDigits(library.deep_tree_efficiency));
  section.set_wide_ring_efficiency(ThreeDigits(library.wide_ring_efficiency));
  section.set_tree_hop_factor(ThreeDigits(library.tree_hop_factor));
  return section;
}

}  // namespace goodputsim::scenarios
