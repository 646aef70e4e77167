// Says what a log's records mean for a job: the user's rules first, then the built-in ones.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "scenarios/schema/reliability.pb.h"
#include "scenarios/schema/run_result.pb.h"
#include "sim/failures/fault.h"

namespace goodputsim::scenarios {

// From the least severe to the most.
enum class Verdict : uint8_t { kNoise, kMaintenance, kDrain, kHang, kCrash };

sim::Effect EffectOf(Verdict verdict);

// What is known of one record.
struct RecordFacts {
  absl::string_view state = {};
  absl::string_view reason = {};
  std::optional<int64_t> xid = {};
  std::optional<int64_t> sxid = {};
};

class FailureTraceMap {
 public:
  explicit FailureTraceMap(const schema::Failures& failures);

  void AddSlurmRules();
  void AddXidRules();

  // By the first rule that matches, which counts the record. nullopt if none does.
  std::optional<Verdict> Judge(const RecordFacts& facts);

  void Describe(schema::TraceSummary& summary) const;

 private:
  struct Rule {
    // An empty state or a negative code matches any.
    enum class Field : uint8_t { kState, kReason, kXid, kSxid };

    Field field;
    std::string text;  // Lower case.
    int64_t code = 0;
    Verdict verdict = Verdict::kNoise;
    std::string label;
    bool built_in = true;
    int64_t records = 0;
  };

  void AddText(Rule::Field field, const std::string& text, Verdict verdict);
  void AddCode(Rule::Field field, int64_t code, Verdict verdict);

  std::vector<Rule> rules_;
};

}  // namespace goodputsim::scenarios
