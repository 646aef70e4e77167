// Makes a table of what sacct prints, with -P, with -p or in columns of fixed width, and of the
// same after a spreadsheet has saved it.
//
// sacct quotes nothing, so a bar in a job's name looks like the end of a field. Where a row has
// too many fields, the surplus belongs to the columns of free text. If there are several, the
// fields between them are placed where most have the form of their column.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/table.h"
#include "scenarios/formats/job_traces/job_collector.h"

namespace goodputsim::scenarios {

inline constexpr absl::string_view kSacctCommand =
    "sacct -a -X -D -P -S START -o JobID,Account,State,Submit,Eligible,Start,End,Elapsed,"
    "Timelimit,NNodes,AllocTRES";

// "AllocTRES", "Alloc TRES" and "alloc_tres" all give "alloctres".
std::string SacctFieldName(absl::string_view heading);

bool IsSacctHeader(absl::string_view line);

// Columns that do not bear on a replay may be missing from it.
absl::StatusOr<Table> ParseSacctTable(absl::string_view text, JobCollector& collector);

}  // namespace goodputsim::scenarios
