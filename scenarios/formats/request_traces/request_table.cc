// Azure's, BurstGPT's and the project's own table, which differ in their headings.
#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/table.h"
#include "scenarios/formats/failure_traces/csv_columns.h"
#include "scenarios/formats/failure_traces/numbered_dates.h"
#include "scenarios/formats/failure_traces/trace_builder.h"
#include "scenarios/formats/request_traces/request_collector.h"

namespace goodputsim::scenarios {
namespace {

struct RequestColumns {
  CsvColumn time, input, output, model;
};

absl::StatusOr<RequestColumns> FindRequestColumns(const Table& table, RequestCollector& collector) {
  RequestColumns found;
  // These have no bearing on the load. The first four are BurstGPT's.
  std::vector<std::string> known = {"total_tokens", "log_type", "session_id", "elapsed_time", "",
                                    "note",         "notes",    "comment",    "remarks"};
  RETURN_IF_ERROR(BindColumn(table, {"arrival", "time", "timestamp"}, true, found.time, known));
  RETURN_IF_ERROR(BindColumn(table,
                             {"input_tokens", "contexttokens", "context_tokens", "request_tokens"},
                             false, found.input, known));
  RETURN_IF_ERROR(
      BindColumn(table, {"output_tokens", "generatedtokens", "generated_tokens", "response_tokens"},
                 false, found.output, known));
  RETURN_IF_ERROR(BindColumn(table, {"model"}, false, found.model, known));
  if (!found.time.index) return table.Require("arrival").status();
  if (!found.input.index) return table.Require("input_tokens").status();
  if (!found.output.index) return table.Require("output_tokens").status();
  std::vector<std::string> unread = table.columns();
  std::erase_if(unread, [&](const auto& column) { return std::ranges::count(known, column) > 0; });
  collector.WarnOfUnread("columns", unread);
  // BurstGPT counts seconds without saying so.
  if (table.Find("request_tokens") && table.Find("timestamp") && table.rows() > 0 &&
      !LooksLikeDate(table.cell(0, *found.time.index))) {
    found.time.unit_s = 1;
  }
  return found;
}

class RequestTableReader {
 public:
  RequestTableReader(const Table& table, const RequestColumns& columns)
      : table_(table), columns_(columns), time_(columns.time.index.value_or(0)) {}

  absl::Status Read(RequestCollector& collector) {
    ASSIGN_OR_RETURN(
        dates_, NumberedDates::Detect(table_, time_, columns_.time.unit_s, collector.warnings()));
    for (row_ = 0; row_ < table_.rows(); ++row_) {
      RawRequest request;
      ASSIGN_OR_RETURN(request.time_us, TimeMicroseconds());
      ASSIGN_OR_RETURN(request.input_tokens, Tokens(columns_.input.index.value_or(0)));
      ASSIGN_OR_RETURN(request.output_tokens, Tokens(columns_.output.index.value_or(0)));
      if (columns_.model.index) request.model = table_.cell(row_, *columns_.model.index);
      collector.Add(request);
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<int32_t> Tokens(size_t column) const {
    ASSIGN_OR_RETURN(const int64_t count, table_.Integer(row_, column));
    absl::StatusOr<int32_t> tokens = AsTokenCount(count);
    if (!tokens.ok()) return table_.Error(row_, column, tokens.status().message());
    return tokens;
  }

  absl::StatusOr<int64_t> TimeMicroseconds() {
    const absl::string_view text = table_.cell(row_, time_);
    if (text.empty()) {
      return table_.Error(row_, time_, "the time is missing. Give one, or remove the row.");
    }
    const double unit_s = columns_.time.unit_s;
    const std::optional<Timestamp> numbered = dates_.At(row_);
    const bool dated = numbered || (unit_s == 0 && LooksLikeDate(text));
    if (row_ == 0) dated_ = dated;
    if (dated != dated_) {
      return table_.Error(row_, time_,
                          absl::StrCat(Excerpt(text), dated ? " is" : " is not",
                                       " a date, unlike the first row's time. ",
                                       "Give all times as dates, or all as offsets."));
    }
    if (numbered) return numbered->microseconds;
    if (dated) {
      ASSIGN_OR_RETURN(const Timestamp stamp, table_.Time(row_, time_));
      return stamp.microseconds;
    }
    ASSIGN_OR_RETURN(double seconds, unit_s == 0 ? table_.Quantity(row_, time_, schema::TIME)
                                                 : table_.Number(row_, time_));
    if (unit_s != 0) seconds *= unit_s;
    if (seconds >= 0 && seconds <= kLongestTraceSeconds) return std::llround(seconds * 1e6);
    return table_.Error(row_, time_, Excerpt(text) + " is out of range. Use 0 to 100 years.");
  }

  const Table& table_;
  const RequestColumns& columns_;
  size_t time_;
  size_t row_ = 0;
  bool dated_ = false;
  NumberedDates dates_;
};

}  // namespace

absl::Status ReadRequestTable(absl::string_view text, RequestCollector& collector) {
  ASSIGN_OR_RETURN(const Table table,
                   Table::Parse(text, collector.name(),
                                {"arrival", "input_tokens", "output_tokens", "timestamp", "time",
                                 "contexttokens", "request_tokens"}));
  ASSIGN_OR_RETURN(const RequestColumns columns, FindRequestColumns(table, collector));
  collector.PassOver("comments, headers and totals", table.rows_passed_over());
  collector.Reserve(static_cast<int64_t>(table.rows()));
  return RequestTableReader(table, columns).Read(collector);
}

}  // namespace goodputsim::scenarios
