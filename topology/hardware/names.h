// The names of a cluster's parts, in both directions.
//
//   node3, or its host name     a node
//   node3/nic1                  a NIC's cable
//   node3/gpu1                  an accelerator, and its link to the scale-up switch
//   leaf0                       a switch
//   leaf0/spine3                all cables between two switches, in either order
//   leaf0/spine3/1              the second of them
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "topology/hardware/spec.h"
#include "topology/hardware/wiring.h"

namespace goodputsim::topology {

std::string NodeName(const ClusterSpec& spec, int node);
std::string NicName(const ClusterSpec& spec, int nic);
std::string AcceleratorName(const ClusterSpec& spec, int accelerator);
// From `b` to `a` if reversed.
std::string CableName(const Wiring& wiring, int cable, bool reversed = false);

// 3 for "nic3" with the prefix "nic", in any letter case.
std::optional<int> NumberAfter(absl::string_view prefix, absl::string_view name);

// What a link's name stands for. One of the three is set.
struct NamedLinks {
  std::vector<int> cables = {};
  std::optional<int> nic = {};
  std::optional<int> accelerator = {};
};

// Looks names up, in any letter case. Errors have no key, and say which names exist. The
// arguments must outlive it.
class NameIndex {
 public:
  NameIndex(const ClusterSpec& spec, const Wiring& wiring);

  absl::StatusOr<int> FindNode(absl::string_view name) const;
  absl::StatusOr<int> FindSwitch(absl::string_view name) const;
  absl::StatusOr<NamedLinks> FindLinks(absl::string_view name) const;

 private:
  std::optional<int> NodeIfAny(absl::string_view name) const;
  absl::StatusOr<NamedLinks> FindPort(int node, absl::string_view port) const;
  absl::StatusOr<NamedLinks> FindCables(const std::vector<absl::string_view>& words) const;

  const ClusterSpec& spec_;
  const Wiring& wiring_;
  absl::flat_hash_map<std::string, int> hosts_;
  absl::flat_hash_map<std::string, int> switches_;
  std::vector<int32_t> first_cables_;  // By switch: the first cable that has it as `a`.
};

}  // namespace goodputsim::topology
