// What NVIDIA says to do about each Xid and SXid.
//
// It follows NVIDIA's Xid catalogue of 29 October 2025 (codes 1 to 172) and the SXid tables of its
// Fabric Manager guide (DU-09883-001 v1.3), both as reproduced by GPUd 0.13. A reset, a reboot or
// service is a crash, as is a later code. A restart of the application leaves the node in place.
#pragma once

#include <cstdint>
#include <span>

#include "absl/strings/string_view.h"
#include "scenarios/formats/failure_traces/trace_map.h"

namespace goodputsim::scenarios {

// The last code of the catalogue.
inline constexpr int64_t kLastKnownXid = 172;

std::span<const RecordClass> XidClasses();

// `detail` is what the driver printed after the code and its comma.
const RecordClass& ClassOfXid(int64_t code, absl::string_view detail);
const RecordClass& ClassOfSxid(int64_t code, absl::string_view detail);

// The "Severity" and "Data" lines that follow an SXid and repeat its code.
bool ContinuesSxid(absl::string_view detail);

}  // namespace goodputsim::scenarios
