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
// Hop times are held tightly: a few nodes cannot tell them from set-up, and a large group
// multiplies them by thousands.
constexpr CostKind kCostKinds[] = {
    {&ProtocolCosts::network_efficiency, true, true, 3, 0.02},
    {&ProtocolCosts::scale_up_efficiency, false, true, 3, 0.02},
    {&ProtocolCosts::setup_s, false, false, 0.1, 0.02},
    {&ProtocolCosts::network_setup_s, true, false, 0.05, 0.02},
    {&ProtocolCosts::network_hop_s, true, false, 3, 1},
    {&ProtocolCosts::scale_up_hop_s, false, false, 0.5, 0.3},
    {&ProtocolCosts::local_copy, false, false, 0.1, 0.02},
    {&ProtocolCosts::per_peer_s, false, false, 0.3, 0.1},
};
// The payload's share of each protocol's bytes: no efficiency can be higher.
constexpr double kPayloadShare[workloads::kProtocolCount] = {0.5, 120.0 / 128, 1, 1, 1, 0.5};

class LibraryFit {
 public:
  LibraryFit(std::vector<CollectiveLibrary> start, std::span<const TimedCollective> rows)
      : libraries_(std::move(start)), rows_(rows) {
    std::vector<size_t> all(libraries_.size());
    for (size_t l = 0; l < all.size(); ++l) all[l] = l;
    // Runs between nodes alone cannot tell these costs from those within one, which then stay put.
    const bool has_one_island = std::ranges::any_of(
        rows, [](const TimedCollective& row) { return row.shape.island_count() == 1; });
    for (const CostKind& kind : kCostKinds) {
      if (kind.between_nodes) {
        AddKind(kind, all);
      } else if (has_one_island) {
        for (const size_t l : all) AddKind(kind, {l});
      }
    }
    // Shared factors go first: while one protocol is cheap, the cost of the others has no effect.
    std::ranges::stable_sort(factors_, {}, &Factor::penalty);
    Factor tree_hops{.penalty = 0.5};
    for (const size_t l : all) {
      factors_.push_back({{AddCost(libraries_[l].tree_efficiency, 1)}, l, 1});
      factors_.push_back({{AddCost(libraries_[l].deep_tree_efficiency, 1)}, l, 1});
      tree_hops.costs.push_back(AddCost(libraries_[l].tree_hop_factor, 4));
    }
    factors_.push_back(tree_hops);
  }

  std::vector<CollectiveLibrary> Run() {
    constexpr int kSweeps = 90;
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
          return Loss(factor.library) + stiffness * factor.penalty * log_value * log_value;
        };
        const double before = loss_at(start);
        const auto [best, after] =
            boost::math::tools::brent_find_minima(loss_at, start - reach, start + reach, kBits);
        Set(factor, after < before ? best : start);
      }
    }
    for (CollectiveLibrary& library : libraries_) library.algorithm = nullptr;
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
    std::optional<size_t> library = {};  // Set if it touches only one.
    double penalty = 0;
    double log_value = 0;
  };

  size_t AddCost(double& value, double most) {
    costs_.push_back({&value, value, std::max(most, value)});
    return costs_.size() - 1;
  }

  void AddKind(const CostKind& kind, const std::vector<size_t>& libraries) {
    const std::optional<size_t> only =
        libraries.size() == 1 ? std::optional(libraries[0]) : std::nullopt;
    Factor shared{{}, only, kind.shared_penalty};
    for (int p = 0; p < workloads::kProtocolCount; ++p) {
      Factor own{{}, only, kind.penalty};
      const double most = kind.is_efficiency ? kPayloadShare[p] : 1;
      for (const size_t l : libraries)
        own.costs.push_back(AddCost(libraries_[l].protocols[p].*kind.member, most));
      shared.costs.insert(shared.costs.end(), own.costs.begin(), own.costs.end());
      factors_.push_back(std::move(own));
    }
    factors_.push_back(std::move(shared));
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

  double Loss(std::optional<size_t> library) {
    constexpr double kNoise = 0.05;  // Sites differ by this much. Less counts as its square.
    // Small messages differ between sites, and matter less to a training step.
    constexpr Bytes kLarge(int64_t{16} << 20);
    constexpr double kSmallWeight = 0.4;
    double loss = 0;
    for (const TimedCollective& row : rows_) {
      if (library && row.library != *library) continue;
      libraries_[row.library].algorithm = row.algorithm;
      const double seconds =
          workloads::ChooseMethod(row.transfer, row.shape, libraries_[row.library]).closed_form_s;
      const double error = std::log(seconds * row.fabric_factor / row.measured_s);
      loss += (row.transfer.size < kLarge ? kSmallWeight : 1) *
              std::sqrt(error * error + kNoise * kNoise);
    }
    return loss;
  }

  std::vector<CollectiveLibrary> libraries_;
  std::span<const TimedCollective> rows_;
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
}

}  // namespace

absl::StatusOr<TimedCollective> TimeOnNetwork(const sim::Transfer& transfer,
                                              const workloads::Network& network,
                                              std::span<const AcceleratorId> members,
                                              double measured_s) {
  TimedCollective row{.transfer = transfer, .shape = {}, .measured_s = measured_s};
  ASSIGN_OR_RETURN(row.shape, workloads::ShapeOf(network.cluster, members));
  ASSIGN_OR_RETURN(const Duration simulated,
                   workloads::UncontendedTime(transfer, network, members));
  row.simulated_s = simulated.seconds();
  row.fabric_factor =
      row.simulated_s / workloads::ChooseMethod(transfer, row.shape, network.library).closed_form_s;
  return row;
}

std::vector<CollectiveLibrary> FitLibraries(std::vector<CollectiveLibrary> start,
                                            std::span<const TimedCollective> rows) {
  return LibraryFit(std::move(start), rows).Run();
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
  section.set_tree_hop_factor(ThreeDigits(library.tree_hop_factor));
  return section;
}

}  // namespace goodputsim::scenarios
