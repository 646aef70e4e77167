// Scenarios, --set and stored results. A scenario that loads must load the same once written.
#include <cstdint>

#include "scenarios/files/load.h"
#include "scenarios/files/serialize.h"
#include "scenarios/schema/result.pb.h"
#include "sim/base/status.h"
#include "tests/fuzz/own_folder.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace scenarios = goodputsim::scenarios;
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  if (goodputsim::MayLeaveOwnFolder(text)) return 0;
  goodputsim::schema::Result result;
  scenarios::FromJson(text, "fuzz", result).IgnoreError();
  const auto setting = scenarios::ParseSetting(text);
  const auto scenario = setting.ok()
                            ? scenarios::ParseScenario("extends: llama3-405b-16k", {*setting})
                            : scenarios::ParseScenario(text);
  if (!scenario.ok()) return 0;
  const auto again = scenarios::ParseScenario(scenarios::ToYaml(*scenario));
  GOODPUT_CHECK(again.ok() && scenarios::ToJson(*again) == scenarios::ToJson(*scenario));
  return 0;
}
