// The project's own CSV, and the event log, which is the same with an `event` column.
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/table.h"
#include "scenarios/formats/failure_traces/changing_fleet.h"
#include "scenarios/formats/failure_traces/csv_columns.h"
#include "scenarios/formats/failure_traces/numbered_dates.h"
#include "scenarios/formats/failure_traces/trace_builder.h"
#include "scenarios/schema/choices.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

class CsvTraceReader {
 public:
  CsvTraceReader(const Table& table, const CsvTraceColumns& columns, FailureTraceBuilder& builder)
      : table_(table), columns_(columns), builder_(builder) {}

  absl::Status Read() {
    for (row_ = 0; columns_.event.index && !changes_fleet_ && row_ < table_.rows(); ++row_) {
      changes_fleet_ = IsArrival(NormaliseName(Cell(columns_.event))).has_value();
    }
    using Merging = FailureTraceBuilder::Merging;
    is_log_ = columns_.event.index && !changes_fleet_;
    builder_.SetFormat(is_log_ ? "event_log" : "csv", "row",
                       is_log_          ? Merging::kNone
                       : changes_fleet_ ? Merging::kKeepAll
                                        : Merging::kDuplicates);
    builder_.PassOver("comments, headers and totals", table_.rows_passed_over());
    if (!columns_.cost.index) {
      ASSIGN_OR_RETURN(dates_, NumberedDates::Detect(table_, columns_.time.index.value_or(0),
                                                     columns_.time.unit_s, builder_.warnings()));
    }
    for (row_ = 0; row_ < table_.rows(); ++row_) RETURN_IF_ERROR(ReadRow());
    return AddFleetChanges(std::move(changes_), builder_);
  }

 private:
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
    if (Cell(columns_.time).empty())
      return Error(columns_.time, "the time is missing. Give one such as 2500 s.");
    const std::optional<Timestamp> numbered = dates_.At(row_);
    const bool dated = columns_.time.unit_s == 0 && LooksLikeDate(Cell(columns_.time));
    RETURN_IF_ERROR(builder_.UseClock(dated || numbered, table_.line(row_)));
    if (numbered) return numbered->microseconds;
    if (dated) {
      ASSIGN_OR_RETURN(const Timestamp stamp, table_.Time(row_, columns_.time.index.value_or(0)));
      return stamp.microseconds;
    }
    ASSIGN_OR_RETURN(const std::optional<double> seconds, Seconds(columns_.time));
    return std::llround(seconds.value_or(0) * 1e6);
  }

  absl::Status ReadRow() {
    RawRecord record = {
        .line = table_.line(row_), .target = Cell(columns_.node), .cause = Cell(columns_.cause)};
    ASSIGN_OR_RETURN(record.time_us, TimeMicroseconds());
    builder_.Cover(record.time_us);
    const std::string event = columns_.event.index ? NormaliseName(Cell(columns_.event)) : "fault";
    if (changes_fleet_) return ReadFleetChange(event, record);
    if (event != "fault" && event != "notice") return ReadConsequence(event);
    // The log guards a cause that a spreadsheet would run.
    if (is_log_ && absl::StartsWith(record.cause, "'") &&
        Trim(record.cause.substr(1)).find_first_of("=+-@") == 0) {
      record.cause.remove_prefix(1);
    }
    RETURN_IF_ERROR(ReadPlace(record));
    RETURN_IF_ERROR(ReadEffect(record.details));
    ASSIGN_OR_RETURN(const std::optional<double> repair_s, Seconds(columns_.duration));
    if (repair_s) record.repair_us = std::llround(*repair_s * 1e6);
    if (event == "notice") record.time_us += std::llround(record.details.delay_s.value_or(0) * 1e6);
    const std::optional<Verdict> verdict = builder_.map().Judge({.reason = record.cause});
    if (verdict && !builder_.Apply(*verdict, record, ComponentNamed(Cell(columns_.component)))) {
      return absl::OkStatus();
    }
    // The log names one part in a row, whatever that name holds.
    if (!columns_.cost.index) return builder_.AddForEachHost(record);
    builder_.Add(record);
    return absl::OkStatus();
  }

  absl::Status ReadFleetChange(const std::string& event, RawRecord record) {
    const std::optional<bool> arrives = IsArrival(event);
    if (!arrives) {
      return Error(columns_.event, "other rows add or remove nodes, but this one is '",
                   Excerpt(Cell(columns_.event)), "'. Write add or remove.");
    }
    if (!Cell(columns_.duration).empty()) {
      return Error(columns_.duration, "a node is missing until another is added. Leave it empty.");
    }
    if (record.target.empty() || record.target.find_first_of("[,") != absl::string_view::npos) {
      return Error(columns_.node, "a row adds or removes one node. Give its name.");
    }
    record.details.component = Component::kNode;
    record.details.effect = sim::Effect::kPreemption;
    RETURN_IF_ERROR(ReadEffect(record.details));
    changes_.push_back({*arrives, record});
    return absl::OkStatus();
  }

  // A row of an event log that tells what followed from the faults.
  absl::Status ReadConsequence(const std::string& event) {
    static const std::vector<std::string> kEvents = {
        "fault",      "notice", "mtbf",     "memory_mtbf", "start",   "checkpoint", "interrupt",
        "swap",       "vacant", "repaired", "wait",        "restart", "resume",     "speed",
        "healed",     "finish", "interval", "state_mtbf",  "dropout", "discard",    "rejoin",
        "quarantine", "move",   "trade",    "evict",       "found",   "due"};
    if (std::find(kEvents.begin(), kEvents.end(), event) == kEvents.end()) {
      return Error(columns_.event, "unknown event '", Excerpt(Cell(columns_.event)),
                   "'. Write fault, or name the column `cause`.");
    }
    builder_.Skip("not faults, but what followed from them");
    if (event == "interval") return ReadSearchedInterval();
    if (!absl::EndsWith(event, "mtbf")) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::optional<double> mtbf_s, Seconds(columns_.duration, INFINITY));
    if (mtbf_s == 0)
      return Error(columns_.duration, "an MTBF cannot be 0. Leave it empty for none.");
    builder_.SetPlannedMtbf(event == "mtbf"          ? &FailureTrace::planned_mtbf_s
                            : event == "memory_mtbf" ? &FailureTrace::planned_memory_mtbf_s
                                                     : &FailureTrace::planned_state_mtbf_s,
                            mtbf_s.value_or(INFINITY));
    return absl::OkStatus();
  }

  absl::Status ReadSearchedInterval() {
    ASSIGN_OR_RETURN(const std::optional<double> interval_s, Seconds(columns_.duration, INFINITY));
    ASSIGN_OR_RETURN(const std::optional<double> stall_s, Seconds(columns_.cost));
    const std::optional<int> tier = NodeIndexOf(Cell(columns_.part));
    if (!tier || !stall_s || interval_s == 0) {
      return Error(columns_.event,
                   "an interval needs part, cost_s and a duration. Remove the row.");
    }
    builder_.SetSearchedInterval(*tier, {interval_s.value_or(INFINITY), *stall_s});
    return absl::OkStatus();
  }

  absl::Status ReadPlace(RawRecord& record) const {
    std::optional<Component>& component = record.details.component;
    if (const absl::string_view word = Cell(columns_.component); !word.empty()) {
      component = ComponentNamed(word);
      if (!component) {
        return Error(columns_.component, "unknown component ", Excerpt(word), ".",
                     SuggestOrList(word, WordsOf<Component>()));
      }
    }
    // A column of numbers is often saved as 12.0.
    const absl::string_view whole = absl::StripSuffix(record.target, ".0");
    if (NodeIndexOf(whole)) record.target = whole;
    if (component == Component::kJob) record.target = {};
    if (record.target.empty() && component != Component::kJob) {
      return Error(columns_.node,
                   "the row names no node. Give an index or a name, or the component job.");
    }
    if (const size_t comma = record.target.find(',');
        comma <= 3 && record.target.size() == comma + 4 &&
        NodeIndexOf(record.target.substr(0, comma)) &&
        NodeIndexOf(record.target.substr(comma + 1))) {
      return Error(columns_.node, Excerpt(record.target),
                   " may be one node or two. Remove the comma, or put a space after it.");
    }
    if (absl::StartsWith(record.target, "-")) {
      return Error(columns_.node, Excerpt(record.target) + " is not a node. Indices start at 0.");
    }
    if (Cell(columns_.part).empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const int64_t part, table_.Integer(row_, columns_.part.index.value_or(0)));
    if (part < 0 || part > INT16_MAX) return Error(columns_.part, "parts of a node count from 0.");
    record.part = static_cast<int>(part);
    return absl::OkStatus();
  }

  absl::Status ReadEffect(FaultDetails& details) const {
    using sim::Effect;
    std::optional<double> slowdown;
    if (!Cell(columns_.slowdown).empty()) {
      ASSIGN_OR_RETURN(slowdown, table_.Number(row_, columns_.slowdown.index.value_or(0)));
    }
    if (slowdown > 1) details.effect = Effect::kSlow;
    if (const absl::string_view word = Cell(columns_.effect); !word.empty()) {
      const std::optional<Effect> effect = EffectNamed(word);
      if (!effect) {
        return Error(columns_.effect, "unknown effect ", Excerpt(word), ".",
                     SuggestOrList(word, WordsOf<Effect>()));
      }
      details.effect = *effect;
    }
    if (details.effect == Effect::kSlow) {
      if (!slowdown || *slowdown < 1 || *slowdown > 1000) {
        return Error(columns_.slowdown,
                     "a slow part needs a slowdown from 1 to 1,000, such as 1.5.");
      }
      details.severity = slowdown;
    } else if (slowdown && *slowdown != 1 && *slowdown != 0) {
      return Error(columns_.slowdown, "only the effect slow has a slowdown. Leave it empty.");
    }
    if (details.effect == Effect::kFlap && !Cell(columns_.down_share).empty()) {
      ASSIGN_OR_RETURN(
          details.severity,
          table_.Quantity(row_, columns_.down_share.index.value_or(0), schema::FRACTION));
      if (details.severity <= 0 || details.severity > 0.99) {
        return Error(columns_.down_share, "the share is out of range. Use more than 0, up to 99%.");
      }
    }
    RETURN_IF_ERROR(ReadEpisodes(details));
    if (sim::Degrades(details.effect)) {
      ASSIGN_OR_RETURN(details.evict_after_s, Seconds(columns_.evict_after));
    } else if (details.effect != Effect::kCrash) {
      ASSIGN_OR_RETURN(details.delay_s,
                       Seconds(details.effect == Effect::kHang         ? columns_.timeout
                               : details.effect == Effect::kCorruption ? columns_.found_after
                                                                       : columns_.notice));
    }
    return absl::OkStatus();
  }

  absl::Status ReadEpisodes(FaultDetails& details) const {
    ASSIGN_OR_RETURN(details.episode_s, Seconds(columns_.episode));
    ASSIGN_OR_RETURN(details.episode_gap_s, Seconds(columns_.episode_gap));
    if (!details.episode_s && !details.episode_gap_s) return absl::OkStatus();
    const CsvColumn& given = details.episode_s ? columns_.episode : columns_.episode_gap;
    if (details.effect != sim::Effect::kSlow) {
      return Error(given, "only the effect slow has episodes. Leave it empty.");
    }
    if (details.episode_s >= 1 && details.episode_gap_s >= 1) return absl::OkStatus();
    return Error(given, "episodes need both episode and episode_gap. Give at least 1 s for each.");
  }

  const Table& table_;
  const CsvTraceColumns& columns_;
  FailureTraceBuilder& builder_;
  size_t row_ = 0;
  bool is_log_ = false;
  bool changes_fleet_ = false;
  NumberedDates dates_;
  std::vector<FleetChange> changes_;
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
  ASSIGN_OR_RETURN(const CsvTraceColumns columns, CsvTraceColumns::Find(table));
  return CsvTraceReader(table, columns, builder).Read();
}

}  // namespace goodputsim::scenarios
