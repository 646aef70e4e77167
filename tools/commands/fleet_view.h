// The parts of FleetView that follow its answers, and a shared cluster's story as text and as a
// table. Each section is empty where it does not apply.
#pragma once

#include <ostream>
#include <string>

#include "scenarios/schema/result.pb.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

inline bool AnyJobRan(const schema::FleetResult& fleet) { return fleet.utilisation() > 0; }

// The jobs that matter most, and the services among them.
std::string FleetJobsView(const schema::FleetResult& fleet, const Style& style);

// The jobs that never start or were given up, with the reasons.
std::string FleetUnservedView(const schema::FleetResult& fleet, const Style& style);

// Causes, spares and the failure trace.
std::string FleetFailuresView(const schema::FleetResult& fleet, const Style& style);

// A line for each event. With `paced`, pauses before each fault, for half a minute in all at most.
void WatchFleet(const schema::FleetStory& story, bool paced, const Style& style, std::ostream& out);

// A row for each event. Nodes count from 0, and so do the jobs that it tells of.
std::string FleetEventsCsv(const schema::FleetStory& story);

}  // namespace goodputsim::tools
