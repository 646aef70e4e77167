// Whether the result of a service meets its limits, and in words if it does not.
#pragma once

#include <string>

#include "scenarios/schema/result.pb.h"

namespace goodputsim::scenarios {

// Without limits, as many requests must still be completed as would have to meet them.
double NeededAttainment(const schema::Serving& serving);

// "unstable", "misses limits" or "drops requests". Empty if it is none of these.
std::string ShortfallOf(const schema::Result& result);
// The same in sentences, with the figures.
std::string HowItFallsShort(const schema::Result& result);

// Whether it is stable and attains enough at the slow end of its error band, which it must have.
bool HoldsAtSlowEnd(const schema::Result& result);

// With enough digits to tell it from the whole: "91.6%", "99.95%".
std::string FormatShare(double share);

}  // namespace goodputsim::scenarios
