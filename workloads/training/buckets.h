// Buckets: the parts in which data-parallel peers reduce gradients and gather weights.
//
// Units are packed into buckets in the order of the backward pass, and a unit larger than a bucket
// is cut at its matrices. Under ZeRO 3 each unit is one bucket, as FSDP wraps each layer.
#pragma once

#include <vector>

#include "sim/program/program.h"
#include "workloads/training/channels.h"
#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

struct Bucket {
  Channel channel;  // kShard or kExpertShard.
  double parameters;
  // Where in the forward pass its weights are first needed, which is also where the backward pass
  // completes its gradients: `fraction` of the way through the position's unit number `unit`.
  int unit = 0;
  double fraction = 0;
  double frozen_bytes = 0;  // Under ZeRO 3, gathered with its parameters.
};

// In forward order. Empty where there are no peers.
std::vector<Bucket> BucketsOf(const StagedModel& model, const Strategy& strategy, int position);

// All of a stage's parameters at once, for traffic that overlaps nothing.
std::vector<Bucket> WholeStage(const StagedModel& model, const Strategy& strategy, int stage);

// An all-reduce, or a reduce-scatter where state is sharded.
sim::Transfer Reduction(const StagedModel& model, const Strategy& strategy, const Bucket& bucket);
sim::Transfer Gather(const StagedModel& model, const Bucket& bucket);

// Under HSDP, a bucket's shard is then all-reduced between the shard groups.
bool IsReplicated(const Strategy& strategy, const Bucket& bucket);
sim::Transfer ReplicaReduction(const StagedModel& model, const Strategy& strategy,
                               const Bucket& bucket);

// The all-reduce, if any, between this stage and another that holds the same weights.
std::vector<Item> SharedWeightReduction(const StagedModel& model, const Strategy& strategy,
                                        int stage);

// Muon needs whole matrices, so it gathers the updates first: among peers that shard the optimizer,
// and then, for the matrices that fall to a rank, among tensor ranks.
std::vector<Item> MuonGathers(const StagedModel& model, const Strategy& strategy, int stage);

}  // namespace goodputsim::workloads
