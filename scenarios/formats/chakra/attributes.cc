#include "scenarios/formats/chakra/attributes.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace goodputsim::scenarios {
namespace {

// In the order of Attr.
constexpr std::array<absl::string_view, kAttrCount> kAttrNames = {
    "is_cpu_op",
    "stream",
    "tid",
    "num_ops",
    "tensor_size",
    "comm_type",
    "comm_size",
    "comm_src",
    "comm_dst",
    "comm_tag",
    "pg_name",
    "goodputsim_ps",
    "goodputsim_activity",
    "goodputsim_fixed_time",
    "goodputsim_whole_size",
    "goodputsim_skew",
    "goodputsim_fan_out",
    "goodputsim_ring",
    "goodputsim_ranks",
    "goodputsim_nodes",
    "goodputsim_load",
    "goodputsim_slowdown",
};

std::optional<int64_t> WholeNumber(double value) {
  if (!(std::abs(value) < 0x1p63) || value != std::floor(value)) return std::nullopt;
  return static_cast<int64_t>(value);
}

}  // namespace

absl::string_view NameOf(Attr attr) { return kAttrNames[Index(attr)]; }

AttributeView::AttributeView(const WireAttributes& attributes) {
  for (const chakra_wire::Attribute& attribute : attributes) {
    const auto known = std::find(kAttrNames.begin(), kAttrNames.end(), attribute.name());
    if (known != kAttrNames.end()) found_[known - kAttrNames.begin()] = &attribute;
  }
}

std::optional<int64_t> AttributeView::Integer(Attr attr) const {
  using Wire = chakra_wire::Attribute;
  if (!Has(attr)) return std::nullopt;
  const Wire& wire = *found_[Index(attr)];
  int64_t parsed = 0;
  switch (wire.value_case()) {
    case Wire::kAsInt32:
      return wire.as_int32();
    case Wire::kAsInt64:
      return wire.as_int64();
    case Wire::kAsUint32:
      return wire.as_uint32();
    case Wire::kAsUint64:
      return static_cast<int64_t>(wire.as_uint64());
    case Wire::kAsSint32:
      return wire.as_sint32();
    case Wire::kAsSint64:
      return wire.as_sint64();
    case Wire::kAsFixed32:
      return wire.as_fixed32();
    case Wire::kAsFixed64:
      return static_cast<int64_t>(wire.as_fixed64());
    case Wire::kAsSfixed32:
      return wire.as_sfixed32();
    case Wire::kAsSfixed64:
      return wire.as_sfixed64();
    case Wire::kAsBool:
      return wire.as_bool() ? 1 : 0;
    case Wire::kAsDouble:
      return WholeNumber(wire.as_double());
    case Wire::kAsFloat:
      return WholeNumber(wire.as_float());
    case Wire::kAsText:
      return absl::SimpleAtoi(wire.as_text(), &parsed) ? std::optional(parsed) : std::nullopt;
    case Wire::VALUE_NOT_SET:
      break;
  }
  return std::nullopt;
}

std::optional<double> AttributeView::Number(Attr attr) const {
  if (!Has(attr)) return std::nullopt;
  const chakra_wire::Attribute& wire = *found_[Index(attr)];
  if (wire.has_as_double()) return wire.as_double();
  if (wire.has_as_float()) return wire.as_float();
  const std::optional<int64_t> whole = Integer(attr);
  return whole ? std::optional(static_cast<double>(*whole)) : std::nullopt;
}

std::string AttributeView::Text(Attr attr) const {
  if (Has(attr) && found_[Index(attr)]->has_as_text()) return found_[Index(attr)]->as_text();
  const std::optional<int64_t> whole = Integer(attr);
  return whole ? absl::StrCat(*whole) : "";
}

chakra_wire::Attribute& AddAttribute(Attr attr, WireAttributes& attributes) {
  chakra_wire::Attribute& attribute = *attributes.Add();
  attribute.set_name(NameOf(attr).data(), NameOf(attr).size());
  return attribute;
}

}  // namespace goodputsim::scenarios
