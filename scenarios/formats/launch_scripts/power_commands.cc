// A cap on power that the script sets before it starts the job.
#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {

void PowerCommands(const Launch& launch, Draft& draft) {
  for (const ShellCommand& command : launch.run.commands) {
    std::vector<std::string> words;
    for (const std::string& word : command.words) {
      for (const absl::string_view part : absl::StrSplit(word, '=')) words.emplace_back(part);
    }
    const auto tool = std::ranges::find_if(words, [](const std::string& word) {
      return absl::EndsWith(word, "nvidia-smi") || absl::EndsWith(word, "rocm-smi");
    });
    const auto flag = std::find_if(tool, words.end(), [](const std::string& word) {
      return word == "-pl" || word == "--power-limit" || word == "--setpoweroverdrive";
    });
    if (flag == words.end()) continue;
    if (double watts = 0; flag + 1 != words.end() && absl::SimpleAtod(flag[1], &watts)) {
      draft.Set("cluster.power_limit", absl::StrCat(watts, " W"),
                absl::StrCat(*flag, " on line ", command.line));
    } else {
      draft.Unresolved(absl::StrCat("the power limit on line ", command.line,
                                    " is not known; set cluster.power_limit"));
    }
  }
}

}  // namespace goodputsim::scenarios
