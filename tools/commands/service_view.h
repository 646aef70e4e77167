// The sections of ServiceView that follow its answers. Each is empty where it does not apply.
#pragma once

#include <string>

#include "scenarios/schema/result.pb.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

// "98.9%", "99.997%": with the digits that tell it from 100%, and that keep it on its side of
// `aim`.
std::string FormatHighShare(double share, double aim = 0);

// Each pool's layout, memory and time, then the KV cache and its transfers.
std::string ServicePoolsView(const schema::Result& result, const Style& style);

// Failures, availability and autoscaling.
std::string ServiceEventsView(const schema::Result& result, const Style& style);

// Money, energy and carbon, for an hour and for a million tokens.
std::string ServiceCostView(const schema::Result& result, const Style& style);

}  // namespace goodputsim::tools
