// The words among which the keys of `recovery` choose, as in scenarios/schema/choices.h.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "scenarios/schema/choices.h"
#include "scenarios/schema/reliability.pb.h"

namespace goodputsim::scenarios {

enum class RecoveryScope : uint8_t { kJob, kReplica };
enum class StateSource : uint8_t { kCheckpoint, kPeer };

constexpr auto Spelling(RecoveryScope) { return "job replica"; }
constexpr auto Spelling(StateSource) { return "checkpoint peer"; }

// An empty one if the cause has none.
inline const schema::CauseRecovery& RecoveryOfCause(const schema::Recovery& recovery,
                                                    const std::string& cause) {
  for (const schema::CauseRecovery& own : recovery.causes()) {
    if (own.name() == cause) return own;
  }
  return schema::CauseRecovery::default_instance();
}

// For some cause at least.
inline bool RecoversByReplica(const schema::Recovery& recovery) {
  const auto does = [](const auto& keys) { return Is(keys.scope(), RecoveryScope::kReplica); };
  return does(recovery) || std::any_of(recovery.causes().begin(), recovery.causes().end(), does);
}

inline bool RecoversFromPeer(const schema::Recovery& recovery) {
  const auto does = [](const auto& keys) { return Is(keys.state(), StateSource::kPeer); };
  return does(recovery) || std::any_of(recovery.causes().begin(), recovery.causes().end(), does);
}

// Either way, each replica has to hold the whole state.
inline bool ReliesOnLiveReplicas(const schema::Recovery& recovery) {
  return RecoversByReplica(recovery) || RecoversFromPeer(recovery);
}

}  // namespace goodputsim::scenarios
