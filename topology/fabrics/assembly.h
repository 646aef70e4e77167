// Steps that several builders share.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "topology/hardware/spec.h"
#include "topology/hardware/wiring.h"

namespace goodputsim::topology {

inline constexpr int kLargestRadix = 1 << 16;

constexpr int64_t CeilDiv(int64_t count, int64_t size) { return (count + size - 1) / size; }

// The oversubscription of a tier, counted from the leaves.
double RatioAt(const FabricSpec& fabric, int tier);

// Warns of ratios given for tiers that have no uplinks.
void WarnOfUnusedRatios(const FabricSpec& fabric, Wiring& wiring);

// Of a cable between switches, where the kind lets it differ from a NIC's.
double LinkBytesPerSecond(const ClusterSpec& spec);

absl::Status CheckCableCount(int64_t cables);

// Sets switch_tiers to leaf, spine, ..., core, and cable_tiers to the gaps between them.
void NameTreeTiers(int tiers, Wiring& wiring);

// Appends switches called prefix0, prefix1, ...
void AddSwitches(const std::string& prefix, int tier, int64_t count, Wiring& wiring);

}  // namespace goodputsim::topology
