// Reads the output of nccl-tests, as text or as JSON.
//
// Only recent versions name their operation. Otherwise it follows from the columns: `count` is the
// whole buffer or one rank's part, `redop` and `root` are set or not, and busbw over algbw gives a
// factor that depends on the operation and the number of ranks. File names are never trusted.
//
// It follows the source of nccl-tests 2.19.6, with the JSON of -J and the columns of timestamps,
// per-iteration times and algorithms; no real file with those or with groups was tried. The
// out-of-place time is used, and under -C 1 it is worked out from algbw. The groups of
// NCCL_TESTS_SPLIT must be of one size. gather, scatter, hypercube and alltoallv are left out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/schema/records.pb.h"
#include "sim/base/status.h"
#include "sim/base/units.h"

namespace goodputsim::scenarios {

// One table.
struct NcclRun {
  struct Row {
    Bytes size;
    double time_s = 0;  // Out of place.
  };
  int line = 0;  // Of its first row.
  std::string op;
  // Another operation that would print the same columns, if there is one.
  std::string could_also_be;
  std::string accelerator;  // As the driver names it. Empty if the log does not say.
  int64_t ranks = 0;        // Of one group.
  int64_t groups = 1;       // NCCL_TESTS_SPLIT runs several at once.
  // For the ranks of all groups. Hosts and groups are numbered as they appear.
  std::vector<int> host_of_rank;   // Empty if the log does not show the hosts.
  std::vector<int> group_of_rank;  // It may be empty if there is one group.
  std::vector<Row> rows;           // By size, without those of size 0.
};

struct NcclLog {
  std::vector<NcclRun> runs;  // At least one.
  schema::RecordCounts records;
  Warnings warnings;
};

// What the user knows, or the cluster suggests, where a log is silent.
struct NcclLogHints {
  std::string op = "";
  std::optional<int64_t> ranks = {};
  int64_t likely_ranks = 0;
};

// `name` stands in messages. A log may hold several runs.
absl::StatusOr<NcclLog> ParseNcclLog(absl::string_view text, absl::string_view name,
                                     const NcclLogHints& hints = {});

}  // namespace goodputsim::scenarios
