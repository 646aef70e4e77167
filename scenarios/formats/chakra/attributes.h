// The attributes of a record, by name.
//
// Those that start with "goodputsim_" are our own. They hold what the format cannot, so that an
// export reads back exactly, and other simulators pass over them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "scenarios/formats/chakra/execution_trace.pb.h"
#include "sim/program/program.h"

namespace goodputsim::scenarios {

enum class Attr : uint8_t {
  kIsCpuOp,
  kStream,
  kThread,
  kNumOps,
  kTensorSize,
  kCommType,
  kCommSize,
  kCommSource,
  kCommDestination,
  kCommTag,
  kGroup,
  // Our own, on a node.
  kPicoseconds,
  kActivity,   // A sim::Activity.
  kFixedTime,  // As in ChakraNode.
  kWholeSize,  // Of an all-gather that does not divide among its ranks.
  kSkew,       // A sim::Transfer::Skew.
  kFanOut,     // As in sim::Transfer.
  kRing,       // This send, and the receive after it, are one rank's part in a kSendRecv.
  // Our own, on the metadata.
  kRanks,
  kNodes,
  kLoad,
  kSlowdown,  // Worked into the times already.
};
inline constexpr size_t kAttrCount = static_cast<size_t>(Attr::kSlowdown) + 1;

absl::string_view NameOf(Attr attr);

using WireAttributes = google::protobuf::RepeatedPtrField<chakra_wire::Attribute>;

// Writers differ in the type that they give an attribute, so any that holds the value will do.
class AttributeView {
 public:
  // `attributes` must outlive the view.
  explicit AttributeView(const WireAttributes& attributes);

  bool Has(Attr attr) const { return found_[Index(attr)] != nullptr; }
  // nullopt if it is absent, or not such a value.
  std::optional<int64_t> Integer(Attr attr) const;
  std::optional<double> Number(Attr attr) const;
  std::string Text(Attr attr) const;

 private:
  std::array<const chakra_wire::Attribute*, kAttrCount> found_{};
};

// Returns it for the caller to set the value.
chakra_wire::Attribute& AddAttribute(Attr attr, WireAttributes& attributes);

}  // namespace goodputsim::scenarios
