#include "sim/closed_forms/fleet_law.h"

namespace goodputsim::sim {

double BubbleFraction(int stages, int microbatches, int virtual_stages) {
  const double idle = stages - 1;
  return idle / (idle + static_cast<double>(microbatches) * virtual_stages);
}

}  // namespace goodputsim::sim
