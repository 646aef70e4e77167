// Numbers, quantities and dates. What is read must be finite, and must survive being written.
#include <cmath>
#include <cstdint>

#include "scenarios/files/text/quantity.h"
#include "scenarios/files/text/timestamp.h"
#include "sim/base/status.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace scenarios = goodputsim::scenarios;
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  for (int number = 0; number < goodputsim::schema::Unit_ARRAYSIZE; ++number) {
    const auto unit = static_cast<goodputsim::schema::Unit>(number);
    const auto value = scenarios::ParseQuantity(text, unit, scenarios::MarkShownBy(text));
    if (!value.ok()) continue;
    GOODPUT_CHECK(std::isfinite(*value));
    GOODPUT_CHECK(scenarios::ParseQuantity(scenarios::WriteQuantity(*value, unit), unit) == value);
  }
  scenarios::ParseInteger(text).IgnoreError();
  scenarios::ParseTimestamp(text, scenarios::OrderShownBy(text), 2025).IgnoreError();
  scenarios::LooksLikeDate(text);
  return 0;
}
