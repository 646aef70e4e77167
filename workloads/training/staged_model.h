// What a job computes, as one rank sees it: units (layers) with their passes, in pipeline order.
// Transformers and synthetic jobs both come down to this. Traffic inside a layer is part of its
// passes; traffic between stages and between data-parallel peers is added by workload_builder.h.
#pragma once

#include <vector>

#include "sim/base/units.h"
#include "sim/program/program.h"
#include "workloads/schedules/schedule.h"
#include "workloads/training/channels.h"

namespace goodputsim::workloads {

// An operation whose port and transfer are not numbered yet.
struct Item {
  using Kind = sim::Operation::Kind;

  static Item Compute(double seconds, sim::Activity activity = sim::Activity::kCompute,
                      bool scales_with_load = false) {
    return {.seconds = seconds, .activity = activity, .scales_with_load = scales_with_load};
  }
  static Item Delay(double seconds, sim::Activity activity) {
    return {.kind = Kind::kDelay, .seconds = seconds, .activity = activity};
  }
  static Item Post(Channel channel, const sim::Transfer& transfer) {
    return {.kind = Kind::kPost, .channel = channel, .transfer = transfer};
  }
  static Item Wait(Channel channel, int leave = 0) {
    return {.kind = Kind::kWait, .channel = channel, .leave = leave};
  }

  Kind kind = Kind::kCompute;
  double seconds = 0;
  sim::Activity activity = sim::Activity::kCompute;
  bool scales_with_load = false;
  Channel channel = Channel::kTensor;
  sim::Transfer transfer = {};
  int leave = 0;
};

// Appends an item, and merges it into the last one if both are the same sort of compute.
void Append(const Item& item, std::vector<Item>& items);

// The cost of a pass by closed forms.
struct PassCost {
  double elapsed_s() const { return compute_s + exposed_s; }
  void Add(const PassCost& other, double times = 1);

  double compute_s = 0;
  double comm_s = 0;
  double exposed_s = 0;  // What communication adds: waiting, and compute that it slows.
  double expert_comm_s = 0;
  double host_wait_s = 0;  // The part of compute in which the device waits for launches.
};

struct Pass {
  std::vector<Item> items;
  PassCost cost;
};

// The time that Muon takes to orthogonalise updates.
struct MuonWork {
  double dense_s = 0;
  double expert_s = 0;
  double longest_s = 0;  // Of one matrix, which no two ranks divide.
};

struct Unit {
  const Pass& pass(PassKind kind) const;

  Pass forward;
  Pass backward;
  Pass input_gradient;
  Pass weight_gradient;
  // On this rank, before any sharding among peers.
  double parameters = 0;  // Those that are trained.
  double expert_parameters = 0;
  double frozen_bytes = 0;
  double frozen_expert_bytes = 0;
  MuonWork muon = {};
  bool is_layer = false;     // Not the embedding, nor the output layer with its loss.
  int pieces = 1;            // Its gradients come in at most this many parts.
  double saved_bytes = 0;    // Held from a microbatch's forward pass to its backward pass.
  double routed_bytes = 0;   // The part of saved_bytes that grows with the load of the experts.
  double working_bytes = 0;  // Needed on top while a pass runs.
};

// What lives in the host's memory, and how fast the host is. host_offload.h says what that costs.
struct Offload {
  bool any() const { return optimizer || activations || weights; }

  bool optimizer = false;
  bool activations = false;
  bool weights = false;
  double link_bytes_per_s = 1;
  double memory_bytes_per_s = 1;  // Of a node.
  int ranks_per_node = 1;
};

struct StagedModel {
  std::vector<Unit> units;                  // The distinct ones.
  std::vector<std::vector<int>> positions;  // For each position, its units.
  Bytes activation;                         // Sent between stages.
  double tied_parameters = 0;               // Held by the first stage and the last.

  // For each trained parameter.
  double weight_bytes = 2;
  double gradient_bytes = 2;
  double optimizer_bytes = 12;
  double table_extra_bytes = 0;  // More state outside the layers, which Muon leaves to Adam.
  double optimizer_temporary_bytes = 0;
  double update_bytes = 0;  // The least that the optimizer step reads and writes.
  double optimizer_s = 0;
  double upkeep_s = 0;  // Once a step, for each gradient that the rank holds.

  bool fp32_weights = false;              // The master copy is the only one that lasts.
  bool buffers_every_microbatch = false;  // Of a step, for what comes from each neighbouring stage.
  bool keeps_casts = true;                // Its 16-bit casts are saved for the backward pass.
  bool updates_16bit = false;             // The optimizer takes weights and gradients as they are.
  bool frees_gradients = false;           // After each step.
  bool updates_in_backward = false;       // Which takes a step of one microbatch.
  bool orthogonalises = false;            // Its units have MuonWork.
  Offload offload = {};

  double pace = 1;              // The factor that slow devices have put on the times of the passes.
  double serial_s = 0;          // Once in each step.
  double handoff_s = 0;         // For each pass, in a pipeline.
  double network_share = 1;     // Of the transfers between data-parallel peers.
  double overlap_slowdown = 0;  // Compute time lost for each second of concurrent traffic.
};

// A stage's trained parameters on one rank, before any sharding among peers.
struct StageParameters {
  double total() const { return dense + expert; }
  // One rank's part when peers share them out.
  double Shard(const Strategy& strategy) const {
    return dense / strategy.shards() + expert / strategy.layout.expert_peers();
  }
  // The same if all peers share them out, whatever the shard group.
  double ShareOfPeer(const Layout& layout) const {
    return dense / layout.peers() + expert / layout.expert_peers();
  }
  // For how many a rank keeps something that ZeRO shards from this stage on.
  double Held(const Strategy& strategy, int sharded_from) const {
    return strategy.zero >= sharded_from ? Shard(strategy) : total();
  }

  double dense = 0;
  double expert = 0;
};
StageParameters ParametersOf(const StagedModel& model, const Strategy& strategy, int stage);
// Those of them that lie outside the layers.
double TableParametersOf(const StagedModel& model, const Strategy& strategy, int stage);

// On the accelerator.
double OptimizerSeconds(const StagedModel& model, const Strategy& strategy, int stage);

// One microbatch through one position.
PassCost CostOf(const StagedModel& model, int position, PassKind kind);

}  // namespace goodputsim::workloads
