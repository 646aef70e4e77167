// Uneven routing: how many tokens each rank's experts get.
//
// Each expert's share is drawn from a log-normal distribution, anew for each layer. It is the
// model that favours an expert, so all replicas of the expert get the same share.
//
// Every layer waits for its own busiest rank, but a rank has one load for the whole step. So one
// rank of a stage gets the mean of its layers' heaviest loads, the next the mean of their second
// heaviest, and so on, which takes the same time.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/program/program.h"
#include "workloads/layout/layout.h"

namespace goodputsim::workloads {

struct ExpertRouting {
  bool is_padded() const { return capacity_factor > 0 && pad; }

  double imbalance = 0;        // Standard deviation of an expert's share, over the even share.
  double capacity_factor = 0;  // 0: no limit.
  bool pad = true;
  bool deduplicate = false;
  bool fp8_dispatch = false;
};

struct ExpertLoads {
  // Of a stage's `index`-th lowest rank.
  double Of(const Layout& layout, int stage, int index) const {
    return by_stage.empty() ? 1 : by_stage[stage][index / layout.expert_tensor % layout.expert];
  }
  // Of any rank, and of any stage's ranks on average.
  double Lightest() const;
  double LeastMean() const;
  // Sets Rank::load.
  void ApplyTo(const Layout& layout, std::vector<sim::Rank>& ranks) const;
  // The largest mean of one rank's own loads, which decides memory.
  double MostHeld(int stage) const { return most_held.empty() ? 1 : most_held[stage]; }

  // By stage and place in the expert group, relative to the tokens that layers are priced for:
  // the even share, or the capacity if that is padded or is less.
  std::vector<std::vector<double>> by_stage;
  std::vector<double> most_held;  // By stage.
  double dropped_fraction = 0;
};

// A search asks for the same loads thousands of times, so the latest are remembered.
ExpertLoads DrawExpertLoads(const ExpertRouting& routing, int experts, int layers,
                            const Layout& layout, uint64_t seed);

// The tokens that layers are priced for, over the even share.
double PricedLoad(const ExpertRouting& routing);

}  // namespace goodputsim::workloads
