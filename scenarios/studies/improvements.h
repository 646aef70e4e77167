// The changes that `run --levers` tries, each as settings on the resolved scenario.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "scenarios/files/document.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/simulate/simulate.h"

namespace goodputsim::scenarios {

// Without settings, `change` says why the lever does not apply. With neither, it is about something
// that the scenario does not have, and is not listed.
struct Improvement {
  void Set(const std::string& path, double value, schema::Unit unit) {
    settings.push_back({path, WriteQuantity(value, unit), "--levers"});
  }

  std::string change;
  std::vector<Setting> settings = {};
  bool changes_step = false;
};

struct LeverKind {
  const char* name;
  Improvement (*improve)(const Resolved& resolved, const SimulatedStep& step);
  bool needs_run;
};

std::span<const LeverKind> LeverKinds();

}  // namespace goodputsim::scenarios
