// Where the traffic went, for the terminal.
#pragma once

#include <string>

#include "scenarios/schema/network_result.pb.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

// Utilisation by tier, and the busiest links. Empty if nothing was sent.
std::string NetworkView(const schema::NetworkResult& network, const std::string& heading,
                        const Style& style);

}  // namespace goodputsim::tools
