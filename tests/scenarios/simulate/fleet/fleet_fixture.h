// Small shared clusters from a few words, and their events as text.
#pragma once

#include <gmock/gmock.h>

#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/fleet/fleet.h"

namespace goodputsim::scenarios {

// An entry of `jobs`. Times are in seconds.
inline std::string Holds(const char* name, int nodes, int submit, int runtime,
                         const std::string& more = "") {
  return absl::StrCat("{name: ", name, ", nodes: ", nodes, ", submit: ", submit,
                      " s, runtime: ", runtime, " s, ", more, "}");
}

// Nodes of one accelerator, four below each leaf if there are more than eight.
inline std::string SharedBy(int nodes, const std::vector<std::string>& jobs) {
  return absl::StrCat("cluster: {accelerator: h100-sxm, accelerators_per_node: 1, nodes: ", nodes,
                      ", fabric: {kind: fat_tree, radix: 8}}\njobs: [", absl::StrJoin(jobs, ", "),
                      "]\n");
}

// Settings are as `--set` takes them.
inline absl::StatusOr<schema::Result> TryFleet(const std::string& text,
                                               const std::vector<std::string>& settings = {},
                                               const Options& options = {.threads = 1}) {
  std::vector<Setting> parsed;
  for (const std::string& setting : settings) parsed.push_back(ParseSetting(setting).value());
  ASSIGN_OR_RETURN(const schema::Scenario scenario, ParseScenario(text, parsed));
  return SimulateFleet(scenario, options, {.story = true});
}

inline schema::FleetResult FleetOf(const std::string& text,
                                   const std::vector<std::string>& settings = {}) {
  return TryFleet(text, settings).value().fleet();
}

// The events of one kind: "a@0 b@100".
inline std::string Told(const schema::FleetResult& fleet, const std::string& kind) {
  std::vector<std::string> words;
  for (const schema::FleetStory::Event& event : fleet.story().events()) {
    if (event.kind() != kind) continue;
    words.push_back(absl::StrCat(fleet.story().jobs(event.job()).name(), "@", event.time_s()));
  }
  return absl::StrJoin(words, " ");
}

inline std::string Starts(const std::string& text, const std::vector<std::string>& settings = {}) {
  return Told(FleetOf(text, settings), "start");
}

// The nodes of the job's last start or resize, as the first and last of each run: "0-2-7-7".
inline std::string PlaceOf(const schema::FleetResult& fleet, const std::string& job) {
  std::string place;
  for (const schema::FleetStory::Event& event : fleet.story().events()) {
    if (event.has_job() && fleet.story().jobs(event.job()).name() == job &&
        event.accelerators() > 0)
      place = absl::StrJoin(event.node_runs(), "-");
  }
  return place;
}

// Returns its path.
inline std::string SavedAs(const std::string& name, const std::string& text) {
  std::string path = testing::TempDir() + "/" + name;
  std::ofstream(path) << text;
  return path;
}

}  // namespace goodputsim::scenarios
