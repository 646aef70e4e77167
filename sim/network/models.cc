#include "sim/network/models.h"

#include <utility>

#include "sim/network/dcqcn_network.h"
#include "sim/network/max_min_network.h"
#include "sim/network/pfc_network.h"

namespace goodputsim::sim {

std::unique_ptr<Network> MakeNetwork(Engine& engine, const FlowSystem& system,
                                     Network::RateObserver observer) {
  switch (system.congestion().model) {
    case Congestion::Model::kPfc:
      return std::make_unique<PfcNetwork>(engine, system, std::move(observer));
    case Congestion::Model::kDcqcn:
      return std::make_unique<DcqcnNetwork>(engine, system, std::move(observer));
    case Congestion::Model::kNone:
      break;
  }
  return std::make_unique<MaxMinNetwork>(engine, system, std::move(observer));
}

}  // namespace goodputsim::sim
