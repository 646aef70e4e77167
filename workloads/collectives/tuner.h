// Chooses how to run a collective. Like NCCL, it prices every allowed pair of algorithm and
// protocol as latency plus size over bandwidth, and takes the cheapest. It does not see contention.
//
// AllReduce chooses among the ring, the tree on several nodes and reduction in the network on more
// than two ranks. AllToAll and send/receive are direct, and the others take the ring. Passes that
// span sites take across_sites. Under the ideal library it is the ring, or pairwise for AllToAll.
#pragma once

#include "sim/program/program.h"
#include "workloads/collectives/algorithm.h"
#include "workloads/collectives/library.h"
#include "workloads/collectives/shape.h"

namespace goodputsim::workloads {

struct Method {
  const Algorithm* algorithm = nullptr;
  Protocol protocol = Protocol::kSimple;
  ProtocolCosts costs;    // With the tree factors, where they apply.
  double overhead_s = 0;  // Set-up, peers and the local copy, for this size.
  double closed_form_s = 0;
};

// For two or more members. The library's pinned algorithm is taken if it supports the collective.
Method ChooseMethod(const sim::Transfer& transfer, const Shape& shape,
                    const CollectiveLibrary& library);

// The same choice for one message over a wire, cheap enough for millions of pairs.
Protocol ChooseSendProtocol(Bytes size, bool leaves_island, Bandwidth wire,
                            const CollectiveLibrary& library);

// "LL", "LL128" or "Simple".
const char* NameOf(Protocol protocol);

}  // namespace goodputsim::workloads
