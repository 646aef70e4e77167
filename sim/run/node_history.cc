#include "sim/run/node_history.h"

namespace goodputsim::sim {

bool NodeHistory::HasFirstNode(int position, RunDuration now) const {
  const auto found = records_.find(position);
  return found == records_.end() || (!found->second.replaced && found->second.away_until <= now);
}

bool NodeHistory::Fail(int position, RunDuration now, const QuarantinePolicy& quarantine) {
  Record& record = records_[position];
  if (record.away_until > now) return false;
  std::erase_if(record.failures, [&](RunDuration time) { return now - time > quarantine.within; });
  record.failures.push_back(now);
  return std::ssize(record.failures) >= quarantine.after;
}

void NodeHistory::Leave(int position, RunDuration now, RunDuration back) {
  Record& record = records_[position];
  if (record.away_until <= now) record.away_until = back;
}

}  // namespace goodputsim::sim
