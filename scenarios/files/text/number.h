// Numbers as people write them: 1e3, 1_000, 1 000, 16,384, 1,5 and 1.234,5.
//
// Errors give cause and remedy but no place, which the caller adds.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace goodputsim::scenarios {

// Decides the spellings that can be read both ways. With kUnknown, "1.234" has a decimal point
// and "1,234" is an error.
enum class DecimalMark { kUnknown, kPoint, kComma };

// A finite number, times ten to the power `shift`, rounded once.
absl::StatusOr<double> ParseNumber(absl::string_view text, DecimalMark mark = DecimalMark::kUnknown,
                                   int shift = 0);

// Exact over all 64 bits. Takes "16,384", "8.0" and "1e6".
absl::StatusOr<int64_t> ParseInteger(absl::string_view text,
                                     DecimalMark mark = DecimalMark::kUnknown);

// The part of `text` that spells its leading number: "1.5" of "1.5 GB".
absl::string_view LeadingNumber(absl::string_view text);

// The mark that the leading number of `text` proves to be in use, if any.
DecimalMark MarkShownBy(absl::string_view text);

// The shortest spelling that reads back as the same finite double: "0.1", "2000000", "1e-09".
std::string WriteNumber(double value);

// To this many significant decimal digits, so that WriteNumber gives no more.
double RoundToDigits(double value, int digits);

}  // namespace goodputsim::scenarios
