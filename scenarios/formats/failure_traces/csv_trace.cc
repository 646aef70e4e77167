// The project's own CSV, and the event log, which is the same with an `event` column.
#include <algorithm>
#include <array>
#include <cmath>

#include <optional>
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/table.h"
#include "scenarios/formats/failure_traces/trace_builder.h"
#include "scenarios/schema/choices.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// A column of times may name its unit, and then takes bare numbers. 0: each cell has its own.
constexpr std::array<std::pair<const char*, double>, 5> kUnitSuffixes = {
    {{"", 0}, {"_s", 1}, {"_min", 60}, {"_h", 3600}, {"_d", 86400}}};

std::vector<std::string> TimeHeadings() {
  std::vector<std::string> headings = {"timestamp"};
  for (const auto& [suffix, seconds] : kUnitSuffixes)
    headings.push_back(std::string("time") + suffix);
  return headings;
}

// A scenario's own words in any letter case, and common synonyms.
std::optional<Component> ComponentNamed(absl::string_view word) {
  const std::string name = NormaliseName(word);
  if (name == "gpu") return Component::kAccelerator;
  if (name == "host") return Component::kNode;
  if (name == "cable") return Component::kLink;
  return FindChoice<Component>(name);
}

std::optional<sim::Effect> EffectNamed(absl::string_view word) {
  const std::string name = NormaliseName(word);
  if (name == "drain") return sim::Effect::kMaintenance;
  if (name == "sdc" || name == "silent_corruption") return sim::Effect::kCorruption;
  return FindChoice<sim::Effect>(name);
}

struct CsvColumn {
  std::optional<size_t> index;
  double unit_s = 0;
};

class CsvTraceReader {
 public:
  CsvTraceReader(const Table& table, FailureTraceBuilder& builder)
      : table_(table), builder_(builder) {}

  absl::Status Read() {
    RETURN_IF_ERROR(FindColumns());
    using Merging = FailureTraceBuilder::Merging;
    builder_.SetFormat(event_.index ? "event_log" : "csv",
                       event_.index ? Merging::kNone : Merging::kDuplicates);
    for (row_ = 0; row_ < table_.rows(); ++row_) RETURN_IF_ERROR(ReadRow());
    return absl::OkStatus();
  }

 private:
  absl::Status Bind(CsvColumn& column, const std::vector<std::string>& headings, bool is_time) {
    for (const std::string& heading : headings) {
      for (const auto& [suffix, seconds] : kUnitSuffixes) {
        if (!is_time && seconds != 0) continue;
        known_.push_back(heading + suffix);
        const std::optional<size_t> index = table_.Find(known_.back());
        if (!index) continue;
        if (column.index) {
          return BadInput("", table_.name(), ": the columns ", table_.columns()[*column.index],
                          " and ", known_.back(), " mean the same. Keep one.");
        }
        column = {index, seconds};
      }
    }
    return absl::OkStatus();
  }

  absl::Status FindColumns() {
    RETURN_IF_ERROR(Bind(time_, {"time", "timestamp"}, true));
    RETURN_IF_ERROR(Bind(duration_, {"duration", "repair"}, true));
    RETURN_IF_ERROR(Bind(notice_, {"notice"}, true));
    RETURN_IF_ERROR(Bind(timeout_, {"timeout"}, true));
    RETURN_IF_ERROR(Bind(found_after_, {"found_after"}, true));
    RETURN_IF_ERROR(Bind(evict_after_, {"evict_after"}, true));
    RETURN_IF_ERROR(Bind(node_, {"node", "host", "hostname", "node_id"}, false));
    RETURN_IF_ERROR(Bind(cause_, {"cause", "reason"}, false));
    RETURN_IF_ERROR(Bind(component_, {"component"}, false));
    RETURN_IF_ERROR(Bind(part_, {"part"}, false));
    RETURN_IF_ERROR(Bind(effect_, {"effect"}, false));
    RETURN_IF_ERROR(Bind(slowdown_, {"slowdown"}, false));
    RETURN_IF_ERROR(Bind(down_share_, {"down_share"}, false));
    RETURN_IF_ERROR(Bind(event_, {"event"}, false));
    // For the reader's eye only.
    known_.insert(known_.end(),
                  {"step", "cost_s", "nodes_down", "note", "notes", "comment", "remarks"});
    RETURN_IF_ERROR(table_.RefuseUnknownColumns(known_));
    if (!time_.index) return table_.Require("time").status();
    return node_.index || component_.index ? absl::OkStatus() : table_.Require("node").status();
  }

  absl::string_view Cell(const CsvColumn& column) const {
    return column.index ? table_.cell(row_, *column.index) : absl::string_view();
  }

  absl::Status Error(const CsvColumn& column, const auto&... message) const {
    return column.index ? table_.Error(row_, *column.index, absl::StrCat(message...))
                        : builder_.Error(table_.line(row_), message...);
  }

  absl::StatusOr<std::optional<double>> Seconds(const CsvColumn& column,
                                                double most = kLongestTraceSeconds) const {
    if (Cell(column).empty()) return std::nullopt;
    absl::StatusOr<double> seconds =
        column.unit_s == 0 ? table_.Quantity(row_, column.index.value_or(0), schema::TIME)
                           : table_.Number(row_, column.index.value_or(0));
    RETURN_IF_ERROR(seconds.status());
    if (column.unit_s != 0) *seconds *= column.unit_s;
    if (*seconds >= 0 && *seconds <= most) return *seconds;
    return Error(column, Excerpt(Cell(column)) + " is out of range. Use 0 to 100 years.");
  }

  absl::StatusOr<int64_t> TimeMicroseconds() {
    if (Cell(time_).empty()) return Error(time_, "the time is missing. Give one such as 2500 s.");
    const bool dated = time_.unit_s == 0 && LooksLikeDate(Cell(time_));
    RETURN_IF_ERROR(builder_.UseClock(dated, table_.line(row_)));
    if (dated) {
      ASSIGN_OR_RETURN(const Timestamp stamp, table_.Time(row_, time_.index.value_or(0)));
      return stamp.microseconds;
    }
    ASSIGN_OR_RETURN(const std::optional<double> seconds, Seconds(time_));
    return std::llround(seconds.value_or(0) * 1e6);
  }

  absl::Status ReadRow() {
    RawRecord record = {.line = table_.line(row_), .target = Cell(node_), .cause = Cell(cause_)};
    ASSIGN_OR_RETURN(record.time_us, TimeMicroseconds());
    builder_.Cover(record.time_us);
    const std::string event = event_.index ? NormaliseName(Cell(event_)) : "fault";
    if (event != "fault" && event != "notice") return ReadConsequence(event);
    // The log guards a cause that a spreadsheet would run.
    if (event_.index && absl::StartsWith(record.cause, "'")) record.cause.remove_prefix(1);
    RETURN_IF_ERROR(ReadPlace(record));
    RETURN_IF_ERROR(ReadEffect(record.details));
    ASSIGN_OR_RETURN(const std::optional<double> repair_s, Seconds(duration_));
    if (repair_s) record.repair_us = std::llround(*repair_s * 1e6);
    if (event == "notice") record.time_us += std::llround(record.details.delay_s.value_or(0) * 1e6);
    if (const std::optional<Verdict> verdict = builder_.map().Judge({.reason = record.cause})) {
      builder_.AddJudged(record, *verdict, ComponentNamed(Cell(component_)));
    } else {
      builder_.Add(record);
    }
    return absl::OkStatus();
  }

  // A row of an event log that tells what followed from the faults.
  absl::Status ReadConsequence(const std::string& event) {
    static const std::vector<std::string> kEvents = {
        "fault",  "notice",   "mtbf", "memory_mtbf", "start",  "checkpoint", "interrupt", "swap",
        "vacant", "repaired", "wait", "restart",     "resume", "speed",      "healed",    "finish"};
    if (std::find(kEvents.begin(), kEvents.end(), event) == kEvents.end()) {
      return Error(event_, "unknown event '", Excerpt(Cell(event_)),
                   "'. Write fault, or name the column `cause`.");
    }
    builder_.Skip("not faults, but what followed from them");
    if (!absl::EndsWith(event, "mtbf")) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::optional<double> mtbf_s, Seconds(duration_, INFINITY));
    if (mtbf_s == 0) return Error(duration_, "an MTBF cannot be 0. Leave it empty for none.");
    builder_.SetPlannedMtbf(mtbf_s.value_or(INFINITY), event != "mtbf");
    return absl::OkStatus();
  }

  absl::Status ReadPlace(RawRecord& record) const {
    std::optional<Component>& component = record.details.component;
    if (const absl::string_view word = Cell(component_); !word.empty()) {
      component = ComponentNamed(word);
      if (!component) {
        return Error(component_, "unknown component ", Excerpt(word), ".",
                     SuggestOrList(word, WordsOf<Component>()));
      }
    }
    // A column of numbers is often saved as 12.0.
    const absl::string_view whole = absl::StripSuffix(record.target, ".0");
    if (NodeIndexOf(whole)) record.target = whole;
    if (component == Component::kJob) record.target = {};
    if (record.target.empty() && component != Component::kJob) {
      return Error(node_, "the row names no node. Give an index or a name, or the component job.");
    }
    if (absl::StartsWith(record.target, "-")) {
      return Error(node_, Excerpt(record.target) + " is not a node. Indices start at 0.");
    }
    if (Cell(part_).empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const int64_t part, table_.Integer(row_, part_.index.value_or(0)));
    if (part < 0 || part > INT16_MAX) return Error(part_, "parts of a node count from 0.");
    record.part = static_cast<int>(part);
    return absl::OkStatus();
  }

  absl::Status ReadEffect(FaultDetails& details) const {
    using sim::Effect;
    std::optional<double> slowdown;
    if (!Cell(slowdown_).empty()) {
      ASSIGN_OR_RETURN(slowdown, table_.Number(row_, slowdown_.index.value_or(0)));
    }
    if (slowdown > 1) details.effect = Effect::kSlow;
    if (const absl::string_view word = Cell(effect_); !word.empty()) {
      const std::optional<Effect> effect = EffectNamed(word);
      if (!effect) {
        return Error(effect_, "unknown effect ", Excerpt(word), ".",
                     SuggestOrList(word, WordsOf<Effect>()));
      }
      details.effect = *effect;
    }
    if (details.effect == Effect::kSlow) {
      if (!slowdown || *slowdown < 1 || *slowdown > 1000) {
        return Error(slowdown_, "a slow part needs a slowdown from 1 to 1,000, such as 1.5.");
      }
      details.severity = slowdown;
    } else if (slowdown && *slowdown != 1 && *slowdown != 0) {
      return Error(slowdown_, "only the effect slow has a slowdown. Leave it empty.");
    }
    if (details.effect == Effect::kFlap && !Cell(down_share_).empty()) {
      ASSIGN_OR_RETURN(details.severity,
                       table_.Quantity(row_, down_share_.index.value_or(0), schema::FRACTION));
      if (details.severity <= 0 || details.severity > 0.99) {
        return Error(down_share_, "the share is out of range. Use more than 0, up to 99%.");
      }
    }
    if (sim::Degrades(details.effect)) {
      ASSIGN_OR_RETURN(details.evict_after_s, Seconds(evict_after_));
    } else if (details.effect != Effect::kCrash) {
      ASSIGN_OR_RETURN(details.delay_s,
                       Seconds(details.effect == Effect::kHang         ? timeout_
                               : details.effect == Effect::kCorruption ? found_after_
                                                                       : notice_));
    }
    return absl::OkStatus();
  }

  const Table& table_;
  FailureTraceBuilder& builder_;
  size_t row_ = 0;
  std::vector<std::string> known_;
  CsvColumn time_, duration_, notice_, timeout_, found_after_, evict_after_;
  CsvColumn node_, cause_, component_, part_, effect_, slowdown_, down_share_, event_;
};

}  // namespace

bool IsCsvTraceHeader(absl::string_view line) {
  const std::vector<std::string> headings = TimeHeadings();
  for (absl::string_view cell : absl::StrSplit(line, absl::ByAnyChar(",;\t|"))) {
    if (std::count(headings.begin(), headings.end(), NormaliseName(cell)) > 0) return true;
  }
  return false;
}

absl::Status ReadCsvTrace(absl::string_view text, FailureTraceBuilder& builder) {
  ASSIGN_OR_RETURN(const Table table, Table::Parse(text, builder.name(), TimeHeadings()));
  return CsvTraceReader(table, builder).Read();
}

}  // namespace goodputsim::scenarios
