#include "scenarios/formats/failure_traces/trace_map.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace goodputsim::scenarios {
namespace {

constexpr std::array<absl::string_view, 5> kVerdictWords = {"noise", "maintenance", "drain", "hang",
                                                            "crash"};

// "down" matches DOWN, DOWN* and IDLE+DOWN; "down*" only the second; "*" all that do not respond.
bool StateMatches(absl::string_view rule, absl::string_view state) {
  if (state.empty()) return false;
  if (rule.empty() || rule == state) return true;
  if (rule == "*") return absl::StrContains(state, '*');
  for (absl::string_view flag : absl::StrSplit(state, '+')) {
    if (flag == rule || flag.substr(0, flag.find_first_of("*$^@#%~!")) == rule) return true;
  }
  return false;
}

}  // namespace

sim::Effect EffectOf(Verdict verdict) {
  if (verdict == Verdict::kCrash) return sim::Effect::kCrash;
  return verdict == Verdict::kHang ? sim::Effect::kHang : sim::Effect::kMaintenance;
}

FailureTraceMap::FailureTraceMap(const schema::Failures& failures) {
  for (const schema::TraceRule& rule : failures.map()) {
    const auto verdict =
        static_cast<Verdict>(std::find(kVerdictWords.begin(), kVerdictWords.end() - 1, rule.is()) -
                             kVerdictWords.begin());
    if (rule.has_state()) AddText(Rule::Field::kState, rule.state(), verdict);
    if (rule.has_reason()) AddText(Rule::Field::kReason, rule.reason(), verdict);
    if (rule.has_xid()) AddCode(Rule::Field::kXid, rule.xid(), verdict);
    if (rule.has_sxid()) AddCode(Rule::Field::kSxid, rule.sxid(), verdict);
  }
  for (Rule& rule : rules_) rule.built_in = false;
}

void FailureTraceMap::AddText(Rule::Field field, const std::string& text, Verdict verdict) {
  std::string label = field == Rule::Field::kReason ? absl::StrCat("reason \"", text, "\"")
                      : text.empty()                ? "any other state"
                                                    : absl::StrCat("state ", text);
  rules_.push_back({field, absl::AsciiStrToLower(text), 0, verdict, std::move(label)});
}

void FailureTraceMap::AddCode(Rule::Field field, int64_t code, Verdict verdict) {
  const char* name = field == Rule::Field::kXid ? "xid" : "sxid";
  rules_.push_back({field, "", code, verdict,
                    code < 0 ? absl::StrCat("any other ", name) : absl::StrCat(name, " ", code)});
}

void FailureTraceMap::AddSlurmRules() {
  using enum Rule::Field;
  AddText(kReason, "Not responding", Verdict::kCrash);
  AddText(kReason, "Node unexpectedly rebooted", Verdict::kCrash);
  AddText(kReason, "Reboot ASAP", Verdict::kMaintenance);
  // A node that failed to power up held no job.
  AddText(kReason, "ResumeTimeout reached", Verdict::kNoise);
  for (const char* state : {"*", "DOWN", "FAIL", "INVAL"}) AddText(kState, state, Verdict::kCrash);
  for (const char* state : {"DRAIN", "DRAINED", "DRNG", "DRAINING", "FAILG", "FAILING"}) {
    AddText(kState, state, Verdict::kDrain);
  }
  for (const char* state : {"MAINT", "BOOT", "REBOOT"})
    AddText(kState, state, Verdict::kMaintenance);
  AddText(kState, "", Verdict::kNoise);
}

void FailureTraceMap::AddXidRules() {
  using enum Rule::Field;
  // Uncorrected memory errors, NVLink errors, a GPU off the bus, and its firmware not answering.
  for (const int xid : {48, 64, 74, 79, 94, 95, 119, 149}) AddCode(kXid, xid, Verdict::kCrash);
  // The GPU works on, but needs a reset.
  for (const int xid : {63, 154}) AddCode(kXid, xid, Verdict::kDrain);
  // An application's own errors, the clean-up after them, and corrected memory errors.
  for (const int xid : {13, 31, 43, 45, 92}) AddCode(kXid, xid, Verdict::kNoise);
  AddCode(kXid, -1, Verdict::kCrash);
  AddText(kReason, "Non-fatal", Verdict::kNoise);
  AddCode(kSxid, -1, Verdict::kCrash);
}

std::optional<Verdict> FailureTraceMap::Judge(const RecordFacts& facts) {
  if (rules_.empty()) return std::nullopt;
  const std::string state = absl::AsciiStrToLower(facts.state);
  const std::string reason = absl::AsciiStrToLower(facts.reason);
  for (Rule& rule : rules_) {
    const std::optional<int64_t>& code = rule.field == Rule::Field::kXid ? facts.xid : facts.sxid;
    const bool matches = rule.field == Rule::Field::kState ? StateMatches(rule.text, state)
                         : rule.field == Rule::Field::kReason
                             ? absl::StrContains(reason, rule.text)
                             : code && (rule.code < 0 || rule.code == *code);
    if (!matches) continue;
    ++rule.records;
    return rule.verdict;
  }
  return std::nullopt;
}

void FailureTraceMap::Describe(schema::TraceSummary& summary) const {
  for (const Rule& rule : rules_) {
    schema::TraceSummary::Rule& line = *summary.add_map();
    line.set_match(rule.label);
    line.set_is(std::string(kVerdictWords[static_cast<size_t>(rule.verdict)]));
    line.set_built_in(rule.built_in);
    line.set_records(rule.records);
  }
}

}  // namespace goodputsim::scenarios
