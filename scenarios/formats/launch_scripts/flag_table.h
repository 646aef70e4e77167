// What each of a tool's flags could change. A flag is known only by its full name.
//
//   constexpr FlagGroup kGroups[] = {{kHarmless, "", "seed lr"},
//                                    {"memory", "nothing is offloaded", "offload
//                                    offload-share=1"}};
//   FlagTable(kGroups).Find("--offload")->effects;  // "memory"
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "scenarios/formats/launch_scripts/launch.h"

namespace goodputsim::scenarios {

// It shapes the numbers, the data or the logs, or belongs to a part that another flag turns on.
inline constexpr absl::string_view kHarmless = "harmless";
// It becomes a key wherever it has an effect.
inline constexpr absl::string_view kModelled = "modelled";

struct FlagGroup {
  absl::string_view effects;  // One of the above, or some of shape, memory, traffic and time.
  absl::string_view instead;  // What the simulation does, or "".
  absl::string_view names;    // Without dashes, and with "=a|b" for values that change nothing.
};

class FlagTable {
 public:
  struct Entry {
    absl::string_view effects;
    absl::string_view instead;
    absl::string_view usual;

    // Whether the value is listed as changing nothing or, if none is listed, says "off".
    bool IsUsual(absl::string_view value) const;
  };

  explicit FlagTable(std::span<const FlagGroup> groups);

  // "a.*" in the table stands for every name beneath "a".
  const Entry* Find(const std::string& name) const;
  // The only name that starts so, as getopt and argparse allow, or else `name` itself.
  std::string Complete(const std::string& name) const;

 private:
  std::map<std::string, Entry> entries_;
};

const FlagTable& MegatronFlagTable();
const FlagTable& TrainerFlagTable();
const FlagTable& TorchtitanKeyTable();
const FlagTable& DeepSpeedKeyTable();
const FlagTable& LauncherFlagTable(FlagOwner launcher);
const FlagTable& FlagTableOf(TrainingTool tool);

}  // namespace goodputsim::scenarios
