#include "scenarios/studies/sweep/rows.h"

#include <cmath>
#include <cstdlib>
#include <string>
#include <utility>

#include "google/protobuf/stubs/logging.h"
#include "scenarios/files/text/node.h"
#include "scenarios/studies/metrics.h"

namespace goodputsim::scenarios {
namespace {

google::protobuf::Value JsonValueOf(const std::string& text) {
  google::protobuf::Value value;
  // A double would round a long seed.
  if (IsJsonNumber(text) && std::fabs(std::strtod(text.c_str(), nullptr)) < 0x1p53) {
    value.set_number_value(std::strtod(text.c_str(), nullptr));
  } else if (text == "true" || text == "false") {
    value.set_bool_value(text == "true");
  } else if (text == "null") {
    value.set_null_value(google::protobuf::NULL_VALUE);
  } else {
    value.set_string_value(text);
  }
  return value;
}

}  // namespace

SweepRows::SweepRows(const Points& points, Shard shard, RowDetail detail)
    : points_(points),
      shard_(shard),
      detail_(detail),
      on_front_(points.size() < shard.index ? 0 : (points.size() - shard.index) / shard.count + 1) {
}

void SweepRows::Add(schema::SweepPoint point) {
  const int64_t number = point.point() / shard_.count;
  Row outcome;
  if (!point.has_result()) {
    outcome.set_error(point.error());
    outcomes_.Put(number, outcome);
    return;
  }
  *outcome.mutable_summary() = Summarise(point.result());
  // A row that says that it does not fit needs no other warning.
  if (outcome.summary().fits()) {
    *outcome.mutable_result()->mutable_warnings() = point.result().warnings();
  }
  outcomes_.Put(number, outcome);
  if (detail_ == RowDetail::kNone) return;
  Row row;
  *row.mutable_result() = std::move(*point.mutable_result());
  if (detail_ == RowDetail::kWithoutScenario) row.mutable_result()->clear_scenario();
  results_.Put(number, row);
}

SweepRows::Row SweepRows::Brief(int64_t row) const {
  Row brief = Outcome(row);
  brief.clear_result();
  brief.set_point(PointOf(row));
  for (std::string& value : points_.ValuesAt(PointOf(row))) brief.add_values(std::move(value));
  brief.set_best(row == best_);
  brief.set_pareto(on_front_[row]);
  return brief;
}

SweepRows::Row SweepRows::Whole(int64_t row) const {
  Row whole = Brief(row);
  for (int i = 0; i < whole.values_size(); ++i) {
    (*whole.mutable_settings())[points_.study().varied(i).path()] = JsonValueOf(whole.values(i));
  }
  if (whole.has_summary() && detail_ != RowDetail::kNone) {
    *whole.mutable_result() = std::move(*results_.Get(row).mutable_result());
  }
  return whole;
}

absl::Status SweepRows::status() const {
  absl::Status status = outcomes_.status();
  status.Update(results_.status());
  return status;
}

void SweepRows::RowSpool::Put(int64_t number, const Row& row) {
  const google::protobuf::LogSilencer quiet;
  std::string bytes = row.SerializeAsString();
  if (Row().ParseFromString(bytes)) return spool_.Put(number, std::move(bytes));
  const std::lock_guard lock(mutex_);
  unreadable_[number] = row;
}

SweepRows::Row SweepRows::RowSpool::Get(int64_t number) const {
  if (const auto found = unreadable_.find(number); found != unreadable_.end()) return found->second;
  Row row;
  row.ParseFromString(spool_.Get(number));
  return row;
}

}  // namespace goodputsim::scenarios
