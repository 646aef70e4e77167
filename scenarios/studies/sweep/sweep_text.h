// A sweep as JSON or CSV, made row by row.
#pragma once

#include "scenarios/studies/sweep/spool.h"
#include "scenarios/studies/sweep/sweep.h"

namespace goodputsim::scenarios {

// The same as ToJson of the whole result.
void AppendSweepJson(const Sweep& sweep, SpooledText& text);

// A line for each row: its settings, its marks, its error, and the columns of `run --csv`.
void AppendSweepCsv(const Sweep& sweep, SpooledText& text);

}  // namespace goodputsim::scenarios
