// A job's step on the nodes that it got, in the form in which it runs beside others.
//
// Its system has only the links that its own flows compete for, and those that another job may
// load. Links that it loads alike, as on eight rails, are one link there.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "workloads/step/prepared_step.h"

namespace goodputsim::workloads {

// What a job asks of a link of its system.
struct LinkDemand {
  double peak = 0;       // Over the capacity, if all its groups send at once.
  double full_s = 0;     // What a step's bytes take at the whole capacity.
  double crossed_s = 0;  // The time of the flows that cross it, added up, if none is held back.
  bool is_scale_up = false;
};

struct PlacedStep {
  // A link of the cluster that others may load, and the one of the system that stands for it.
  struct OpenLink {
    LinkId link;
    LinkId own;
    bool of_own_node;  // Then it is shared with background traffic, but with no other job.
  };

  size_t Bytes() const;  // Roughly.

  sim::Workload workload;
  sim::Usage usage;
  sim::Traffic traffic;
  std::optional<InputPipeline> input;
  std::vector<OpenLink> open_links;
  std::vector<LinkDemand> demands;  // By link of the system.
  uint64_t programs_hash = 0;       // Of all that is not traffic.
  int64_t work = 0;                 // Of making it, as in NeighbourTally.
};

// What all jobs of a cluster share.
struct SharedFabric {
  // With the background traffic that belongs to no job.
  static absl::StatusOr<SharedFabric> Of(const Network& network);

  topology::Cluster cluster;
  PlacedStep background;             // It has no ranks.
  std::vector<bool> has_background;  // By link.
};

// `job` is the reference's, or that on other replicas. With options.fold, ranks that are alike are
// merged (lockstep.h), and what they do among themselves becomes a delay (private_work.h).
absl::StatusOr<PlacedStep> PlaceStep(const PreparedStep& reference, const Job& job,
                                     std::span<const AcceleratorId> placement,
                                     const SharedFabric& fabric, const ExecutionOptions& options);

// The step if its flows never competed for scale-up links. It is often nearly the same, and far
// shorter to run: a tensor group's transfers meet the gradients' only for a moment. Empty if they
// cannot compete as it is.
std::optional<PlacedStep> WithFreeScaleUp(const PlacedStep& step);
// As in longer_layers.h. Empty if no block allows it.
std::optional<PlacedStep> WithLongerLayers(const PlacedStep& step);

}  // namespace goodputsim::workloads
