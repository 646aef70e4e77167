// Reads the files of a Chakra trace into one graph for each rank, with their groups resolved.
//
//   ASSIGN_OR_RETURN(const ChakraFiles files, FindChakraFiles("traces/job"));
//   ASSIGN_OR_RETURN(const ChakraInput read, ReadChakraTrace(files, 64, "", ChakraSettings()));
//
// A lone file stands for every rank of a data-parallel job. Its collectives must span all ranks,
// and it cannot send or receive. If the groups tell how many ranks were recorded, an all-gather
// keeps its whole size at any scale; otherwise each rank brings a shard of the recorded size.
//
// The format holds no count of ranks or nodes. So a lost last rank is noticed only through a group,
// a send or job.parallelism.data, and a cut exactly between two records only if a dependency or
// another rank needs what was lost.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/formats/chakra/rank_file.h"
#include "scenarios/formats/chakra/trace_files.h"
#include "scenarios/schema/records.pb.h"
#include "sim/base/status.h"
#include "workloads/chakra/graph.h"

namespace goodputsim::scenarios {

struct ChakraInput {
  workloads::ChakraTrace trace;
  Warnings warnings;
  bool holds_slowdowns = false;  // It was exported with slow ranks.
  // The records of all ranks' files together, and then the file of groups, if there is one.
  std::vector<schema::RecordCounts> inputs;
};

// `ranks` is the number of files, unless one is shared. `groups_path` may be empty.
absl::StatusOr<ChakraInput> ReadChakraTrace(const ChakraFiles& files, int32_t ranks,
                                            const std::string& groups_path,
                                            const ChakraSettings& settings);

}  // namespace goodputsim::scenarios
