// Quantities with units, to and from the unit in which the schema stores them.
//
//   ParseQuantity("400 Gb/s", schema::BANDWIDTH)  // 50e9
//   WriteQuantity(5400, schema::TIME)             // "90 min"
//
// Letter case is free wherever it cannot change the meaning: "10 MIN" is read, "400 gb/s" is not.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/number.h"
#include "scenarios/schema/options.pb.h"

namespace goodputsim::scenarios {

// A bare number other than 0 is an error where a unit is needed. Errors give cause and remedy but
// no place, which the caller adds.
absl::StatusOr<double> ParseQuantity(absl::string_view text, schema::Unit unit,
                                     DecimalMark mark = DecimalMark::kUnknown);

// The most natural spelling that ParseQuantity turns into exactly this value.
std::string WriteQuantity(double value, schema::Unit unit);

// "400 Gb/s or 400 GB/s": the number with the usual units of its kind.
std::string QuantityExample(absl::string_view number, schema::Unit unit);

// "bandwidth", "size".
const char* NameOfQuantity(schema::Unit unit);

}  // namespace goodputsim::scenarios
