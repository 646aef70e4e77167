#include "scenarios/simulate/fleet/fleet_steps.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/base/status.h"
#include "topology/cluster/placement.h"
#include "workloads/step/composed_paces.h"

namespace goodputsim::scenarios {

// A job's degraded steps in one place.
class FleetSteps::Paces {
 public:
  Paces(workloads::PreparedStep step, std::shared_ptr<workloads::SharedDegradedSteps> shared,
        const FleetSteps& fleet)
      : step_(std::move(step)),
        shared_(std::move(shared)),
        hardware_(step_.cluster(), step_.site().placement),
        steps_(step_, kNominalSeconds, hardware_, *shared_, fleet.execution_),
        fleet_(fleet) {
    if (fleet.failures_ != nullptr) failures_->kinds = fleet.failures_->kinds;
    composed_ = MakeComposedPaces(steps_, failures_);
  }

  // Over the step on all its replicas, without faults.
  double FactorOf(std::span<const sim::Impairment> impairments, int replicas) {
    std::vector<sim::Impairment> own;
    for (const sim::Impairment& one : impairments) {
      const topology::PartGroup& group =
          fleet_.hardware_.group(fleet_.failures_->kinds[one.kind].parts);
      const std::optional<topology::PartAddress> address =
          group.per_node > 0 || group.component == topology::Component::kJob
              ? topology::PartAddress{hardware_.GroupsOf(group.component)[0], one.part}
              : hardware_.Find(group.component, group.names[one.part]);
      if (!address) continue;
      failures_->kinds[one.kind].parts = address->group;
      own.push_back({one.kind, address->part});
    }
    const RunDuration step_time = composed_->PaceOf(own, replicas).step_time;
    return step_time.never() ? INFINITY : step_time.seconds() / kNominalSeconds;
  }

  const workloads::DegradedSteps& steps() const { return steps_; }

 private:
  // Long enough for the clock's nanoseconds to leave a factor exact.
  static constexpr double kNominalSeconds = 1000;

  workloads::PreparedStep step_;
  std::shared_ptr<workloads::SharedDegradedSteps> shared_;
  topology::JobHardware hardware_;
  workloads::DegradedSteps steps_;
  const FleetSteps& fleet_;
  // The cluster's kinds. Each is bound to the job's own group of parts when it first comes up.
  std::shared_ptr<sim::FailureModel> failures_ = std::make_shared<sim::FailureModel>();
  std::shared_ptr<const sim::PaceModel> composed_;
};

FleetSteps::FleetSteps(const topology::JobHardware& hardware, const Options& options)
    : hardware_(hardware),
      execution_(ExecutionOf({.fold = options.fold, .per_message = options.per_message})),
      neighbours_({execution_, options.threads}) {}

FleetSteps::~FleetSteps() = default;

void FleetSteps::AddSort(int sort, std::shared_ptr<const SimulatedStep> step,
                         std::shared_ptr<const sim::FailureModel> failures) {
  failures_ = std::move(failures);
  const auto known = std::ranges::find(shapes_, step, &Shape::step);
  shape_of_sort_[sort] = static_cast<int>(known - shapes_.begin());
  if (known != shapes_.end()) return;
  const workloads::PreparedStep& prepared = step->prepared;
  std::vector<int32_t> nodes;
  const int per_node = prepared.cluster().accelerators_per_node();
  for (int rank = 0; rank < step->ranks; rank += per_node)
    nodes.push_back(static_cast<int32_t>(prepared.site().placement[rank]) / per_node);
  const int number = prepared.job().opaque() ? -1 : neighbours_.AddJob(prepared);
  shapes_.push_back({std::move(step), std::move(nodes), number});
}

bool FleetSteps::has_traffic() const {
  return std::ranges::any_of(shapes_, [](const Shape& shape) { return shape.in_neighbours >= 0; });
}

absl::StatusOr<sim::Seat> FleetSteps::SeatOn(int sort, std::span<const int32_t> nodes) {
  const int number = shape_of_sort_.at(sort);
  const Shape& shape = shapes_[number];
  nodes = nodes.first(std::min(nodes.size(), shape.nodes.size()));
  SeatState seat = {number, {nodes.begin(), nodes.end()}};
  if (const auto known = seat_numbers_.find({number, seat.nodes}); known != seat_numbers_.end())
    return sim::Seat{known->second, seats_[known->second].alone_s};
  const int full = shape.step->prepared.job().layout().data;
  seat.replicas = static_cast<int>(std::ssize(nodes) * full / std::ssize(shape.nodes));
  double factor = static_cast<double>(full) / seat.replicas;
  if (shape.in_neighbours >= 0) {
    ASSIGN_OR_RETURN(seat.in_neighbours,
                     neighbours_.Place(shape.in_neighbours, seat.replicas, nodes));
    factor = neighbours_.FactorAlone(seat.in_neighbours);
  }
  seat.alone_s = shape.step->result.time_s() * factor;
  const auto id = static_cast<int>(seats_.size());
  seat_numbers_[{number, seat.nodes}] = id;
  return sim::Seat{id, seats_.emplace_back(std::move(seat)).alone_s};
}

absl::StatusOr<FleetSteps::Paces*> FleetSteps::PacesOf(int seat, bool in_fabric) {
  constexpr size_t kMostKept = 24;
  SeatState& state = seats_[seat];
  Shape& shape = shapes_[state.shape];
  const workloads::PreparedStep& reference = shape.step->prepared;
  if (!in_fabric || state.nodes == shape.nodes) {
    if (shape.paces == nullptr)
      shape.paces = std::make_shared<Paces>(reference, shape.step->degraded, *this);
    return shape.paces.get();
  }
  if (state.paces != nullptr) return state.paces.get();
  std::shared_ptr<const workloads::Job> job = {shape.step, &reference.job()};
  if (state.replicas != job->layout().data && !job->opaque()) job = job->OnReplicas(state.replicas);
  const int ranks = std::min<int>(
      job->layout().ranks(), std::ssize(state.nodes) * reference.cluster().accelerators_per_node());
  // A measured step on fewer nodes has no such step, and takes its first nodes' parts for its own.
  if (ranks < job->layout().ranks()) return PacesOf(seat, false);
  ASSIGN_OR_RETURN(
      workloads::PreparedStep step,
      workloads::PreparedStep::Of(job, reference.network(),
                                  topology::FillNodes(reference.cluster(), state.nodes, ranks),
                                  reference.conditions(), execution_));
  state.paces = std::make_shared<Paces>(std::move(step),
                                        std::make_shared<workloads::SharedDegradedSteps>(), *this);
  seats_with_paces_.push_back(seat);
  if (seats_with_paces_.size() > kMostKept) {
    seats_[seats_with_paces_.front()].paces = nullptr;
    seats_with_paces_.pop_front();
  }
  return state.paces.get();
}

double FleetSteps::FactorOf(int seat, std::span<const sim::Impairment> impairments, int replicas) {
  constexpr int64_t kWorkOfDegradedStep = 20'000;
  const int on_seat = seats_[seat].replicas;
  if (impairments.empty() && replicas == on_seat) return 1;
  std::vector<std::pair<int32_t, int32_t>> parts;
  bool in_fabric = false;
  for (const sim::Impairment& one : impairments) {
    parts.emplace_back(one.kind, one.part);
    const topology::Component component =
        hardware_.group(failures_->kinds[one.kind].parts).component;
    in_fabric = in_fabric || (!IsInNode(component) && component != topology::Component::kJob);
  }
  const auto [entry, added] = factors_.try_emplace({seat, replicas, std::move(parts)}, 1);
  if (!added) return entry->second;
  const absl::StatusOr<Paces*> paces = PacesOf(seat, in_fabric);
  status_.Update(paces.status());
  if (!paces.ok()) return 1;
  const workloads::DegradedSteps& steps = (*paces)->steps();
  const int64_t before = steps.simulated();
  entry->second = (*paces)->FactorOf(impairments, replicas) / (*paces)->FactorOf({}, on_seat);
  degraded_work_ += (steps.simulated() - before) * kWorkOfDegradedStep;
  if (steps.simulated() > before) status_.Update(steps.status());
  return entry->second;
}

absl::StatusOr<std::vector<double>> FleetSteps::Slowdowns(std::span<const int> seats) {
  std::vector<int> placed;
  for (const int seat : seats) {
    if (seats_[seat].in_neighbours >= 0) placed.push_back(seats_[seat].in_neighbours);
  }
  std::vector<double> slowdowns(seats.size(), 1);
  if (placed.size() < 2) return slowdowns;
  ASSIGN_OR_RETURN(const std::vector<double> found, neighbours_.Slowdowns(placed));
  for (size_t i = 0, next = 0; i < seats.size(); ++i) {
    if (seats_[seats[i]].in_neighbours >= 0) slowdowns[i] = found[next++];
  }
  return slowdowns;
}

workloads::NeighbourTally FleetSteps::tally() const {
  workloads::NeighbourTally tally = neighbours_.tally();
  tally.work += degraded_work_;
  return tally;
}

}  // namespace goodputsim::scenarios
