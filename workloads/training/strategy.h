// How a job is spread over ranks and ordered in time, whatever it computes.
#pragma once

#include <algorithm>
#include <optional>

#include "workloads/layout/layout.h"
#include "workloads/schedules/schedule.h"

namespace goodputsim::workloads {

// Which traffic runs beside compute.
struct Overlap {
  bool gradient = false;
  bool parameter = false;
  bool tensor = false;
  bool context = false;
  bool pipeline = false;
  bool expert = false;
};

struct Compression {
  double ratio = 1;
  double encode_s = 0;  // For a rank's whole gradient.
  double decode_s = 0;
};

// How the layout's sites synchronise.
struct LocalSteps {
  double steps = 1;
  double fragments = 1;
  double staleness = 0;  // In steps.
  int quorum = 0;        // 0: all sites.
  bool keeps_late_work = false;
  // The outer optimizer's, for each parameter. Peers share it out.
  double state_bytes = 0;
  bool state_on_host = false;
  // One at most. With none, a parameter is sent as its gradient would be.
  std::optional<double> bytes_per_parameter = {};
  std::optional<double> site_bytes = {};
  std::optional<double> sync_s = {};
};

struct Strategy {
  PipelineShape shape() const {
    return {layout.pipeline, microbatches, virtual_stages, extra_warm_up};
  }
  int chunks_per_stage() const { return schedule->ChunksPerStage(shape()); }
  int PositionOf(int stage, int chunk) const { return schedule->PositionOf(shape(), stage, chunk); }
  // Peers that divide one copy of the dense state among them, or that all-reduce under ZeRO 0.
  int shards() const { return shard_group > 0 ? shard_group : layout.peers(); }
  // Megatron-LM's default bucket grows with the shards.
  double BucketParameters() const {
    return bucket_parameters.value_or(std::max(40e6, 1e6 * shards()));
  }

  Layout layout;
  const Schedule* schedule = nullptr;
  int microbatches = 1;
  int virtual_stages = 1;
  int extra_warm_up = 0;
  int zero = 0;
  // Gradients are sharded too, but only once a step: `zero` is 1, and a shard is held on top.
  bool gradient_shard = false;
  int shard_group = 0;  // 0: all peers.
  int prefetch = 1;
  std::optional<double> bucket_parameters = {};
  bool buckets_only_first_chunk = false;
  bool all_reduces_below_zero3 = false;
  Overlap overlap;
  Compression compression;
  LocalSteps local_steps = {};  // Where the layout has several sites.
};

}  // namespace goodputsim::workloads
