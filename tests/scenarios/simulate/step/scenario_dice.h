// Seeded random scenarios of a few dozen ranks.
#pragma once

#include <boost/random/uniform_int_distribution.hpp>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "sim/base/random.h"
#include "workloads/schedules/schedule.h"

namespace goodputsim::scenarios {

class ScenarioDice {
 public:
  // With `scale` times the replicas.
  explicit ScenarioDice(int seed, int scale = 1)
      : stream_(MakeRandomStream(seed, "step scenarios", 0)), scale_(scale) {}

  std::string Scenario() {
    const int tensor = Pick({1, 1, 2, 4});
    const int context = Pick({1, 1, 2});
    const int data = scale_ * Pick({1, 2, 3, 4});
    const workloads::Schedule& schedule =
        workloads::Schedules()[Below(workloads::Schedules().size())];
    const int stages = schedule.bidirectional ? Pick({2, 4}) : Pick({1, 1, 2, 3, 4});
    const int ranks = tensor * context * data * stages;
    std::string text = Cluster(ranks);
    absl::StrAppendFormat(&text, "job:\n  schedule: %s\n  microbatches: %d\n  overlap: {",
                          schedule.name, schedule.bidirectional ? 2 * stages : Pick({1, 3, 4, 8}));
    for (const char* kind : {"gradient", "parameter", "tensor", "context", "pipeline", "expert"}) {
      absl::StrAppend(&text, kind, Pick({": true, ", ": false, "}));
    }
    absl::StrAppendFormat(&text,
                          "}\n  parallelism:\n    tensor: %d\n    context: %d\n    data: %d\n"
                          "    pipeline: %d\n    virtual_stages: %d\n",
                          tensor, context, data, stages,
                          schedule.bidirectional ? 1 : Pick({1, 1, 2}));
    if (Below(4) == 0) absl::StrAppend(&text, "    order: [tensor, pipeline]\n");
    absl::StrAppend(
        &text, Below(4) == 0 ? "  synthetic: {forward: 3 ms, activation: 30 MB, gradient: 300 MB}\n"
                             : Model(context * data));
    if (Below(3) == 0) {
      absl::StrAppendFormat(&text, "conditions: {slow_ranks: [{rank: %d, slowdown: 1.3}]}\n",
                            Below(ranks));
    }
    return text;
  }

 private:
  size_t Below(size_t end) {
    return boost::random::uniform_int_distribution<size_t>(0, end - 1)(stream_);
  }
  template <typename T>
  T Pick(std::initializer_list<T> values) {
    return values.begin()[Below(values.size())];
  }

  std::string Cluster(int ranks) {
    const int per_node = Pick({1, 2, 4});
    std::string text = absl::StrFormat(
        "cluster:\n  accelerator: h100-sxm\n  nodes: %d\n  accelerators_per_node: %d\n",
        (ranks + per_node - 1) / per_node, per_node);
    absl::StrAppend(&text, "  collective_library: ", Pick({"nccl", "ideal"}), "\n");
    absl::StrAppend(&text, "  fabric: ",
                    Pick({"{kind: single_switch}", "{kind: rail_optimized, radix: 16}",
                          "{kind: fat_tree, radix: 16, oversubscription: 3}",
                          "{kind: fat_tree, radix: 16, routing: ecmp}"}),
                    "\n");
    return text;
  }

  std::string Model(int peers) {
    const bool even = peers % 2 == 0;
    const int zero = Pick({0, 1, 2, 3});
    std::string text = absl::StrCat("    zero: ", zero, "\n");
    absl::StrAppend(&text, "    context_exchange: ", Pick({"ring", "all_to_all"}), "\n");
    absl::StrAppend(&text, "    sequence: ", Pick({"true", "false"}), "\n");
    if (zero > 0 && even && Below(3) == 0) absl::StrAppend(&text, "    shard_group: 2\n");
    const bool experts = even && Below(2) == 0;
    if (experts) {
      absl::StrAppend(&text, "    expert: 2\n  routing: {imbalance: ", Pick({"0", "30%"}), "}\n");
    }
    absl::StrAppend(&text, "  recompute: ", Pick({"none", "selective", "full"}), "\n");
    absl::StrAppend(&text,
                    "  sequence_length: 4096\n  model: {layers: 7, hidden: 2048, heads: 16, ",
                    "vocab: 32000, tied_embeddings: ", Pick({"true", "false"}),
                    Pick({"", "", ", prediction_layers: 1",
                          ", layer_types: [mamba, none, full], mamba: {heads: 64}",
                          (", layer_types: [linear, chunked], attention_chunk: 1024, "
                           "linear_attention: {key_heads: 8, value_heads: 16}"),
                          ", sparse_attention: {heads: 8, head_dim: 64, top_k: 512}"}),
                    experts ? ", experts: 4, top_k: 2, dense_layers: 1}\n" : "}\n");
    return text;
  }

  RandomStream stream_;
  int scale_;
};

}  // namespace goodputsim::scenarios
