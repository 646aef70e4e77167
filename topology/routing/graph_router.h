// Routes on any graph of switches. Each switch forwards to its neighbours that are one cable nearer
// to the destination: adaptive routing splits traffic among them by bandwidth, and ECMP draws one
// of the cables to them. The parallel cables between two switches are a trunk.
//
// Valiant's routing on a dragonfly first takes a global cable of the sender's own switch, each as
// much as its bandwidth, and then the shortest paths from there.
//
// Distances to a destination come from a breadth-first search when first needed, and are kept. On
// an intact torus they come from the coordinates.
#pragma once

#include <memory>

#include "topology/routing/router.h"

namespace goodputsim::topology {

// Distances between this many switches take 800 MB, if all are needed.
inline constexpr int kMaxSearchedSwitches = 20'000;

// Whether routes on this wiring may search from every switch.
bool NeedsSearch(const Wiring& wiring);

std::unique_ptr<Router> MakeGraphRouter(const RouterInputs& inputs);

}  // namespace goodputsim::topology
