// Writes a scenario from a launch script or list of arguments, a log with Megatron's printed
// arguments, Megatron's YAML or torchtitan's TOML, and a DeepSpeed file. Nothing is executed.
//
//   ASSIGN_OR_RETURN(const Imported imported, ImportLaunch({.script = {"train.sh", text}}));
//
// A flag is harmless only if a table lists it as such by its full name. A script's
// --deepspeed_config, --yaml-cfg and --job.config_file are followed, also into a here-document.
// Flags override a TOML file, and fill DeepSpeed's "auto". Of several runs in a log, the first
// counts.
//
//   written against                            tried on
//   Megatron-LM 2.6 to Core 0.20               its example scripts and test configurations, and
//                                              logs generated from its defaults
//   Megatron-DeepSpeed of July 2025            its examples, and seven of BigScience's logs
//   DeepSpeed 0.19.6                           Megatron-DeepSpeed's examples
//   Transformers 5, accelerate 1.15            no real file
//   torchtitan of July 2024 to 0.2.2           its own TOML files
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/files/document.h"
#include "scenarios/formats/launch_scripts/draft.h"
#include "scenarios/schema/records.pb.h"

namespace goodputsim::scenarios {

// Flags of a command, arguments in a log, or keys of a file.
inline constexpr size_t kMaxLaunchFlags = 20'000;

struct NamedText {
  std::string name;  // Empty if there is no such file.
  std::string text;
};

struct ImportRequest {
  NamedText script = {};     // Of any of those kinds, which is told from its name and text.
  NamedText deepspeed = {};  // Without it, the one that the script names or writes.
  std::map<std::string, std::string> variables = {};  // They hold whatever the script assigns.
  std::optional<int64_t> nodes = {};
  std::vector<Setting> settings = {};
  // Finds a file that the script names, whose path may have "?" for what is not known.
  std::function<std::optional<NamedText>(const std::string& path)> find_file = {};
};

struct Imported {
  std::string yaml;
  ImportNotes notes;
  std::vector<schema::RecordCounts> records = {};  // For each file that was read.
};

absl::StatusOr<Imported> ImportLaunch(const ImportRequest& request);

// Whether the text is JSON that does not hold Megatron's arguments.
bool IsDeepSpeedFile(absl::string_view text);

// For `find_file`: the path as given, from the script's folder, or else its last part there.
std::optional<NamedText> FindFileNear(const std::string& script_path, const std::string& path);

// Why the scenario would not run, if it was saved as `path`.
absl::Status CheckImported(const Imported& imported, const std::string& path);

}  // namespace goodputsim::scenarios
