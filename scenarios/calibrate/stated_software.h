// The settings that follow from what a table's `software` column says, by one rule for all rows.
//
//   "torchtitan 0.0.2, torch 2.7, compiled; SDPA flash2" gives job.framework=torchtitan,
//   job.framework.compiled=true and job.framework.attention_kernels=flash2.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "scenarios/files/document.h"

namespace goodputsim::scenarios {

std::vector<Setting> SettingsForSoftware(absl::string_view software, const std::string& place);

// A sentence that lists them. Empty if there are none.
std::string DescribeSoftware(absl::string_view software);

}  // namespace goodputsim::scenarios
