// Steps from a scenario's text and settings as `--set` takes them.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/simulate.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

using Texts = std::vector<std::string>;

// Sixteen ranks that all use the network, and a model small enough to simulate quickly.
inline constexpr char kSmallModel[] = R"(
cluster: {accelerator: h100-sxm, nodes: 4, accelerators_per_node: 4}
job:
  model: {layers: 8, hidden: 4096, heads: 32, kv_heads: 8, vocab: 32000}
  sequence_length: 8192
  global_batch: 32)";

// One accelerator to a node, on links of 1 GB/s without latency.
inline constexpr char kSynthetic[] = R"(
cluster:
  accelerator: h100-sxm
  nodes: 4
  accelerators_per_node: 1
  nic: {bandwidth: 1 GB/s, latency: 0}
  fabric: {kind: single_switch, hop_latency: 0}
  collective_library: ideal
job:
  synthetic: {forward: 1 s, backward: 2 s}
  microbatches: 8
  collective_algorithm: ring)";

inline absl::StatusOr<Resolved> ResolveWith(const std::string& text, const Texts& settings) {
  std::vector<Setting> parsed;
  for (const std::string& setting : settings) parsed.push_back(ParseSetting(setting).value());
  ASSIGN_OR_RETURN(schema::Scenario scenario, ParseScenario(text, parsed));
  return Resolve(std::move(scenario));
}

inline SimulatedStep StepOf(const std::string& text, const Texts& settings = {},
                            const Options& options = {}) {
  return SimulateOneStep(ResolveWith(text, settings).value(), options).value();
}

inline double SecondsOf(const std::string& text, const Texts& settings = {}) {
  return StepOf(text, settings).result.time_s();
}

inline testing::AssertionResult Says(absl::string_view text, absl::string_view part) {
  if (absl::StrContains(text, part)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\"" << text << "\" lacks \"" << part << "\"";
}

}  // namespace goodputsim::scenarios
