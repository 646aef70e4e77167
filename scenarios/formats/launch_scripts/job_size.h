// How many nodes and ranks a launch has, by the rules of its launchers.
//
// The innermost launcher decides, and those around it fill in what it leaves open. Slurm's rules
// are those of 26.11. Of a range of nodes, the most is assumed. With no count, a node is assumed to
// have 8 accelerators, or 4 for GB200 and GB300.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "scenarios/formats/launch_scripts/draft.h"
#include "scenarios/formats/launch_scripts/flag_reader.h"
#include "scenarios/formats/launch_scripts/import.h"

namespace goodputsim::scenarios {

// A count, and the flag that gave it or the reason why there is none.
struct SizeCount {
  std::optional<int64_t> value = {};
  std::string origin = {};
  bool assumed = false;
};

// Any of these may be unknown.
struct JobSize {
  SizeCount nodes;
  SizeCount per_node;                     // Processes.
  SizeCount total;                        // Processes.
  SizeCount devices;                      // The accelerators that a node offers.
  bool total_is_of_accelerators = false;  // Slurm was asked for those, and for no nodes.
};

// What a node holds if no launcher says. In cluster_flags.cc, like the next.
SizeCount UsualPerNode(const ImportRequest& request, const Draft& draft);
void WriteSize(const std::string& key, const SizeCount& count, Draft& draft);

// The last of the flags, whose value is a number, a range, or a resource such as "gpu:h100:8".
SizeCount ReadSizeCount(FlagReader& flags, FlagReader::Names names);

// `nodes` replaces the script's.
JobSize SlurmSize(FlagReader flags, std::optional<int64_t> nodes);
// What Slurm would set in the script's environment, given its #SBATCH lines.
std::map<std::string, std::string> SlurmVariables(const Launch& launch,
                                                  std::optional<int64_t> nodes);

// Of the innermost launcher, filled in from those around it. per_node counts ranks here.
JobSize LauncherSize(FlagReader& flags, const ImportRequest& request, Draft& draft);

}  // namespace goodputsim::scenarios
