// Services from a scenario's text and settings as `--set` takes them.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "scenarios/files/load.h"
#include "scenarios/simulate/serving/service.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

using SettingTexts = std::vector<std::string>;

inline constexpr char kOneReplica[] = R"(
cluster: {accelerator: h100-sxm, nodes: 1}
serving:
  model: llama3-8b
  replicas: 1
  load: {rate: 5/s, requests: 200, input_tokens: 512, output_tokens: 64})";

// Requests come every 2 s from 2 s on, and each takes 1 s.
inline constexpr char kEvenQueue[] = R"(
cluster: {accelerator: h100-sxm, nodes: 1}
serving:
  synthetic: {service_time: 1 s}
  replicas: 1
  load: {rate: 0.5/s, burstiness: 0, requests: 100})";

inline absl::StatusOr<ResolvedService> ServiceWith(const std::string& text,
                                                   const SettingTexts& settings) {
  std::vector<Setting> parsed;
  for (const std::string& setting : settings) parsed.push_back(ParseSetting(setting).value());
  ASSIGN_OR_RETURN(schema::Scenario scenario, ParseScenario(text, parsed));
  return ResolveService(std::move(scenario));
}

inline schema::Result ResultOfService(const std::string& text, const SettingTexts& settings = {},
                                      const ServiceExtras& extras = kNoExtras,
                                      const Options& options = {}) {
  return SimulateService(ServiceWith(text, settings).value(), options, extras).value();
}

inline schema::ServingResult Served(const std::string& text, const SettingTexts& settings = {},
                                    const ServiceExtras& extras = kNoExtras) {
  return ResultOfService(text, settings, extras).serving();
}

}  // namespace goodputsim::scenarios
