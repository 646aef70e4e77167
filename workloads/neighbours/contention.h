// How much placed steps slow one another, from simulations of few jobs at a time.
//
// Each two that are in contact are simulated as a pair. Each job is then simulated with its
// neighbourhood, and the small delays from pairs with jobs outside it are added. A job's result
// stands for as long as its neighbourhood does, and a simulation serves again for any jobs with the
// same programs that meet in the same way.
//
// Work is rationed, so that time grows only with the number of questions: each adds to an allowance
// that starts out large. It is counted and not timed, so the same questions get the same answers.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "workloads/neighbours/contacts.h"
#include "workloads/neighbours/neighbourhoods.h"
#include "workloads/neighbours/neighbours.h"
#include "workloads/neighbours/side_by_side.h"

namespace goodputsim::workloads {

class Contention {
 public:
  // `background` and `tally` must outlive it.
  Contention(const PlacedStep& background, const NeighbourOptions& options, NeighbourTally& tally);

  // Whether most of the allowance is spent, so that rough steps are better than runs cut short.
  bool is_short_of_work() const;

  // By tenant.
  absl::StatusOr<std::vector<double>> Slowdowns(std::span<const Tenant> tenants);

 private:
  // How much longer the tenant's step takes in this set than alone, as a share of that.
  struct Question {
    int tenant;
    std::vector<int> set;
  };
  using Influences = std::vector<std::vector<Influence>>;
  using Key = std::pair<int, std::vector<int>>;  // A question in the tenants' numbers.

  static Key KeyOf(const Question& question, std::span<const Tenant> tenants);
  absl::StatusOr<std::vector<double>> AllTogether(std::span<const Tenant> tenants);
  absl::StatusOr<Influences> SimulatePairs(std::span<const Contact> contacts,
                                           std::span<const Tenant> tenants);
  absl::StatusOr<std::vector<double>> Simulate(std::span<const Question> questions,
                                               std::span<const Tenant> tenants);
  void Count(const MeanSteps& means);

  const PlacedStep& background_;
  bool folds_;
  int threads_;
  NeighbourTally& tally_;
  int64_t allowance_;
  int64_t spare_;
  std::map<Key, double> answers_;
  absl::flat_hash_map<uint64_t, std::vector<double>> by_content_;
};

}  // namespace goodputsim::workloads
