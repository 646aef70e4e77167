// Tables of measured steps, each row of which is resolved as a scenario.
#include <cstdint>
#include <string>

#include "scenarios/calibrate/measured_steps.h"
#include "sim/base/status.h"
#include "tests/fuzz/own_folder.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace scenarios = goodputsim::scenarios;
  const std::string text(data, data + size);
  if (goodputsim::MayLeaveOwnFolder(text)) return 0;
  const auto table = scenarios::Table::Parse(text, "fuzz", scenarios::StepTimeColumns());
  if (!table.ok()) return 0;
  const auto steps = scenarios::ReadMeasuredSteps(*table, scenarios::ScenarioDocument());
  if (!steps.ok()) return 0;
  for (const scenarios::MeasuredStep& step : *steps) GOODPUT_CHECK(step.seconds > 0);
  return 0;
}
