// The steps of a shared cluster's training jobs: where each runs, under faults, and side by side.
//
// Each is the sort's own simulated step times a factor. Faults within nodes cost the same wherever
// the job is, so their factors are shared. Those in the fabric are simulated where it runs.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "scenarios/simulate/options.h"
#include "scenarios/simulate/step/step.h"
#include "sim/fleet/fleet_model.h"
#include "topology/cluster/job_hardware.h"
#include "workloads/neighbours/neighbours.h"

namespace goodputsim::scenarios {

class FleetSteps final : public sim::StepModel {
 public:
  // `hardware` is the whole cluster's, and must outlive it.
  FleetSteps(const topology::JobHardware& hardware, const Options& options);
  ~FleetSteps() override;

  // `failures` are the cluster's, or null.
  void AddSort(int sort, std::shared_ptr<const SimulatedStep> step,
               std::shared_ptr<const sim::FailureModel> failures);
  bool has_traffic() const;

  absl::StatusOr<sim::Seat> SeatOn(int sort, std::span<const int32_t> nodes) override;
  double FactorOf(int seat, std::span<const sim::Impairment> impairments, int replicas) override;
  absl::StatusOr<std::vector<double>> Slowdowns(std::span<const int> seats) override;

  // Its work includes that of degraded steps.
  workloads::NeighbourTally tally() const;
  // The first degraded step that could not be simulated.
  const absl::Status& status() const { return status_; }

 private:
  class Paces;

  struct Shape {
    std::shared_ptr<const SimulatedStep> step;
    std::vector<int32_t> nodes;  // Of that step.
    int in_neighbours = -1;      // -1 if it has no traffic.
    std::shared_ptr<Paces> paces = nullptr;
  };

  struct SeatState {
    int shape = 0;
    std::vector<int32_t> nodes;
    int replicas = 0;
    int in_neighbours = -1;
    double alone_s = 0;
    std::shared_ptr<Paces> paces = nullptr;
  };

  absl::StatusOr<Paces*> PacesOf(int seat, bool in_fabric);

  const topology::JobHardware& hardware_;
  workloads::ExecutionOptions execution_;
  workloads::Neighbours neighbours_;
  std::shared_ptr<const sim::FailureModel> failures_;
  std::vector<Shape> shapes_;
  std::map<int, int> shape_of_sort_;
  std::vector<SeatState> seats_;
  std::map<std::pair<int, std::vector<int32_t>>, int> seat_numbers_;
  std::deque<int> seats_with_paces_;  // They are large, so only the latest few are kept.
  std::map<std::tuple<int, int, std::vector<std::pair<int32_t, int32_t>>>, double> factors_;
  int64_t degraded_work_ = 0;
  absl::Status status_;
};

}  // namespace goodputsim::scenarios
