#include "sim/program/program.h"

namespace goodputsim::sim {

const char* NameOf(Collective collective) {
  constexpr const char* kNames[] = {"all_reduce", "all_gather", "reduce_scatter", "all_to_all",
                                    "broadcast",  "reduce",     "send_recv",      "send"};
  return kNames[static_cast<int>(collective)];
}

}  // namespace goodputsim::sim
