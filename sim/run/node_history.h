// What has happened to the nodes that have failed, for lemons and their quarantine.
//
// A node is known by its position, to which it is taken to return after a repair. What strikes the
// position meanwhile strikes a spare, and goes on nobody's record. A quarantined node is replaced
// by a sound one with a clean record.
#pragma once

#include <map>
#include <vector>

#include "sim/base/units.h"
#include "sim/run/recovery_policy.h"

namespace goodputsim::sim {

class NodeHistory {
 public:
  // The node that began the run there is in service.
  bool HasFirstNode(int position, RunDuration now) const;

  // Notes a failure. Returns whether the node is quarantined for it.
  bool Fail(int position, RunDuration now, const QuarantinePolicy& quarantine);
  void Leave(int position, RunDuration now, RunDuration back);
  void Replace(int position) { records_[position] = {.replaced = true}; }

 private:
  struct Record {
    RunDuration away_until = {};
    std::vector<RunDuration> failures = {};
    bool replaced = false;
  };

  std::map<int, Record> records_;
};

}  // namespace goodputsim::sim
