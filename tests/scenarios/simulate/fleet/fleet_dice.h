// Seeded random scenarios of a small shared cluster. Times are round, so that many events tie.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/sim/base/dice.h"

namespace goodputsim::scenarios {

class FleetDice {
 public:
  explicit FleetDice(int seed)
      : dice_(seed), seed_(seed), nodes_(Pick({4, 6, 8, 12, 16})), per_node_(Pick({1, 2, 4})) {}

  std::string Scenario() {
    const bool fails = !dice_.OneIn(4);
    std::string text = Cluster();
    text += Scheduler();
    if (fails) text += Failures();
    if (fails) absl::StrAppend(&text, "recovery: {", Pool(), "}\n");
    text += "jobs:\n";
    for (int job = dice_.Between(2, 9); job > 0; --job)
      absl::StrAppend(&text, "  - {", Job(fails), "}\n");
    return text;
  }

  // With one job that fills the cluster, in `job` and in `jobs`.
  std::pair<std::string, std::string> LoneJob() {
    std::string text = Cluster();
    text += Failures();
    absl::StrAppend(&text, "checkpoint: ", Checkpoint(), "\n");
    absl::StrAppend(&text, "recovery: {", Pool());
    const std::string job = Training(nodes_, /*has_length=*/true);
    absl::StrAppend(&text, Recovery(nodes_, job), "}\n");
    return {absl::StrCat(text, job, "\n"), absl::StrCat(text, "jobs: [{", job, "}]\n")};
  }

 private:
  template <typename T>
  T Pick(std::initializer_list<T> values) {
    return values.begin()[dice_.Between(0, static_cast<int>(values.size()) - 1)];
  }
  // These draw in the order in which they are called, which the arguments of one call would not.
  template <typename T>
  void Add(std::string& text, const char* key, std::initializer_list<T> values, int one_in = 1) {
    if (dice_.OneIn(one_in)) absl::StrAppend(&text, key, ": ", Pick(values), ", ");
  }
  void AddTime(std::string& text, const char* key, int least, int most, int one_in = 1) {
    if (dice_.OneIn(one_in))
      absl::StrAppend(&text, key, ": ", 10 * dice_.Between(least, most), " min, ");
  }
  std::string Hosts(int count) {
    const int first = dice_.Between(0, nodes_ - count);
    return absl::StrCat("hosts: 'node[", first, "-", first + count - 1, "]', ");
  }

  std::string Cluster() {
    return absl::StrCat("seed: ", seed_, "\ncluster: {accelerator: h100-sxm, nodes: ", nodes_,
                        ", accelerators_per_node: ", per_node_,
                        ", nodes_per_rack: 2, collective_library: ideal, fabric: {",
                        Pick({"kind: fat_tree, radix: 8", "kind: rail_optimized, radix: 8",
                              "kind: fat_tree, radix: 12, oversubscription: 2"}),
                        "}}\n");
  }

  std::string Scheduler() {
    std::string text = "scheduler: {";
    Add(text, "policy", {"fifo", "shortest_first", "best_effort", "easy", "conservative"});
    Add(text, "period", {"1 min", "7 min", "10 min"}, 4);
    Add(text, "backfill",
        {"{depth: 2}", "{period: 15 min}", "{window: 1 h}", "{resolution: 25 min}"}, 4);
    blocks_ = dice_.OneIn(3);
    blocks_
        ? Add(text, "placement", {"block", "block, block_sizes: [2, 4]", "block, block_sizes: [3]"})
        : Add(text, "placement", {"best_fit", "tree"});
    Add(text, "weights", {"{age: 3, max_age: 2 h}", "{size: 2}", "{fair_share: 5}"}, 4);
    Add(text, "on_failure", {"keep_nodes"}, 3);
    AddTime(text, "requeue_delay", 1, 3, 3);
    Add(text, "at_limit", {"stop"}, 3);
    if (dice_.OneIn(2)) {
      text += "preemption: {";
      Add(text, "when", {"priority", "quota", "both", "both"});
      AddTime(text, "grace", 1, 2, 2);
      AddTime(text, "min_run", 1, 6, 2);
      Add(text, "victims", {"cancel"}, 5);
      Add(text, "order", {"youngest"}, 2);
      text += "}, ";
    }
    if (dice_.OneIn(2)) text += Groups();
    if (dice_.OneIn(4)) text += Maintenance();
    return text + "}\n";
  }

  std::string Groups() {
    std::string text = "groups: [";
    for (const std::string name : {"a", "b", "c"}) {
      absl::StrAppend(&text, "{name: ", name, ", ");
      Add(text, "share", {1, 3}, 4);
      if (name == "c" && dice_.OneIn(2)) text += Hosts(nodes_ / 2);
      if (!dice_.OneIn(3)) {
        const int quota = dice_.Between(1, nodes_ / 2);
        absl::StrAppend(&text, "quota: ", quota, ", ");
        Add(text, "borrow", {0, 1, 4}, 3);
        Add(text, "lend", {0, quota / 2}, 3);
      }
      text += "}, ";
    }
    return text + "], ";
  }

  std::string Maintenance() {
    std::string text = "maintenance: [";
    for (int window = dice_.Between(1, 2); window > 0; --window) {
      text += "{";
      AddTime(text, "start", 0, 30);
      AddTime(text, "duration", 1, 6);
      AddTime(text, "every", 30, 60, 2);
      if (!dice_.OneIn(3)) text += Hosts(dice_.Between(1, nodes_));
      text += "}, ";
    }
    return text + "], ";
  }

  std::string Failures() {
    std::string text = "failures: {";
    Add(text, "idle_rate", {"0%", "30%"}, 5);
    Add(text, "lemons", {"{share: 25%, rate_factor: 3}"}, 8);
    text += "sources: [{name: crash, component: node, mttf: 200 h, repair: 1 h}, ";
    for (int source = dice_.Between(1, 3); source > 0; --source)
      absl::StrAppend(&text, "{name: s", source, ", ", Source(), "}, ");
    return text + "]}\n";
  }

  std::string Source() {
    const std::string effect = Pick({"crash", "crash", "hang", "slow", "link_down", "flap",
                                     "corruption", "maintenance", "preemption"});
    const std::string component =
        effect == "link_down" || effect == "flap" ? Pick({"nic", "link", "switch"})
        : effect == "slow" ? Pick({"accelerator", "node", "nic", "link", "switch"})
        : effect == "corruption"
            ? Pick({"accelerator", "node"})
            : Pick({"accelerator", "node", "nic", "link", "switch", "rack", "job"});
    const bool in_node = component == "accelerator" || component == "node" || component == "nic";
    const bool degrades = effect == "slow" || effect == "link_down" || effect == "flap";
    const int parts = component == "job"                           ? 1
                      : component == "link"                        ? 2 * nodes_ * per_node_
                      : component == "node" || component == "rack" ? nodes_
                                                                   : nodes_ * per_node_;
    std::string text = absl::StrCat("component: ", component, ", effect: ", effect,
                                    ", mttf: ", parts * Pick({4, 8, 16}), " h, ");
    AddTime(text, "repair", degrades ? 1 : 0, degrades || !dice_.OneIn(4) ? 18 : 0);
    Add(text, "distribution", {"fixed", "weibull, shape: 0.7"}, 6);
    if (in_node) Add(text, "burst", {2, 3}, 6);
    if (degrades && in_node) AddTime(text, "evict_after", 0, 3, 2);
    if (effect == "slow") Add(text, "slowdown", {"1.5", "2, episode: 5 min, episode_gap: 10 min"});
    if (effect == "corruption") AddTime(text, "found_after", 0, 4);
    if (effect == "maintenance" || effect == "preemption") AddTime(text, "notice", 0, 3);
    return text;
  }

  std::string Pool() {
    std::string text;
    if (!dice_.OneIn(4)) Add(text, "spare_nodes", {0, 0, 1, 2});
    Add(text, "repair_crews", {2, 3}, 5);
    Add(text, "quarantine", {"{after: 2, within: 10 h, duration: 3 h}"}, 6);
    return text;
  }

  std::string Checkpoint() {
    return Pick({"{interval: 20 min, write_time: 1 min, load: 1 min}",
                 "{interval: 10 min, write_time: 0, load: 0}",
                 "{interval: 30 min, write_time: 2 min, first_write_time: 4 min, keep: 2}",
                 "{mode: async, interval: 15 min, stall: 10 s, write_time: 5 min, slowdown: 1.1}",
                 "{interval: adaptive, write_time: 30 s, on_notice: false}",
                 "{interval: young_daly, write_time: 20 s}",
                 ("{mode: peer_memory, interval: 2 min, stall: 1 s, write_time: 5 s, load: 5 s, "
                  "tiers: [{mode: async, interval: 30 min, stall: 5 s, write_time: 3 min}]}")});
  }

  std::string Recovery(int nodes, const std::string& job) {
    std::string text;
    Add(text, "detection", {"0", "10 min"}, 3);
    Add(text, "restart", {"0, warmup: 0, load: 0", "10 min"}, 3);
    Add(text, "in_process", {"{restart: 5 s, detection: 1 s}", "{restart: 5 s, spares: true}"}, 4);
    if (nodes < 2 || dice_.OneIn(2)) return text;
    if (dice_.OneIn(3)) {
      AddTime(text, "grow_after", 0, 3);
      return text + "when_empty: shrink, ";
    }
    Add(text, "peer_copy", {"0", "30 s"});
    Add(text, "scope", {"replica", "replica, regroup: 1 min", "job, state: peer"});
    if (job.find("synthetic") == std::string::npos)
      Add(text, "replicas", {nodes, nodes % 2 == 0 && nodes > 2 ? nodes / 2 : nodes});
    return text;
  }

  std::string Training(int nodes, bool has_length) {
    std::string text = "job: {";
    if (dice_.OneIn(2)) {
      Add(text, "step_time", {"10 s", "7 s", "1 min"});
    } else {
      absl::StrAppend(&text, "synthetic: {forward: 4 s, gradient: 100 GB}, microbatches: 1, ",
                      "parallelism: {zero: 0, tensor: ", nodes > 0 ? per_node_ : 1, "}, ");
    }
    if (has_length)
      dice_.OneIn(4) ? AddTime(text, "duration", 1, 60) : Add(text, "steps", {60, 300, 900});
    return text + "}";
  }

  std::string Job(bool fails) {
    std::string text;
    AddTime(text, "submit", 0, 20);
    Add(text, "priority", {1, 2, 3}, 2);
    Add(text, "group", {"a", "b", "c"}, dice_.OneIn(4) ? 2 : 1);
    Add(text, "preemptible", {"true", "false"}, 8);
    AddTime(text, "limit", 1, 30, 3);
    const int kind = dice_.Between(0, 9);
    const int most = dice_.Between(1, nodes_);
    const int nodes = std::min(most, dice_.Between(1, nodes_));
    const bool whole = per_node_ == 1 || !dice_.OneIn(4);
    if (whole) {
      absl::StrAppend(&text, "nodes: ", nodes, ", ");
    } else {
      Add(text, "accelerators", {1, per_node_ - 1, per_node_ + 1});
    }
    const bool pinned = whole && dice_.OneIn(8);
    if (pinned) text += Hosts(nodes);
    if (blocks_ && whole && !pinned && nodes % 2 == 0) Add(text, "segment", {1, 2}, 2);
    if (kind == 0) {
      return text + "serving: {synthetic: {service_time: 1 s}, load: {rate: 1/min, requests: 90}}";
    }
    Add(text, "arrivals", {"{rate: 1/h, count: 4}", "{rate: 3/h, count: 3, burstiness: 0}"}, 4);
    const bool has_length = kind > 6;
    if (!has_length) AddTime(text, "runtime", 1, 18);
    const bool elastic = whole && dice_.OneIn(4);
    if (elastic) absl::StrAppend(&text, "min_nodes: ", dice_.Between(1, nodes), ", ");
    if (kind < 4) return text;
    const std::string job = kind > 5 ? Training(whole ? nodes : 0, has_length) : "";
    absl::StrAppend(&text, "checkpoint: ", Checkpoint(), ", ");
    if (fails)
      absl::StrAppend(&text, "recovery: {", Recovery(whole && !elastic ? nodes : 1, job), "}, ");
    return text + job;
  }

  sim::Dice dice_;
  int seed_;
  int nodes_;
  int per_node_;
  bool blocks_ = false;
};

}  // namespace goodputsim::scenarios
