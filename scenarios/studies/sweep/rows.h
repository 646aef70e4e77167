// The rows of a sweep. They wait in spools, so that their number hardly tells on memory.
//
//   for (int64_t i = 0; i < rows.size(); ++i) Print(rows.Brief(i));
//   RETURN_IF_ERROR(rows.status());
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "scenarios/schema/study_result.pb.h"
#include "scenarios/studies/sweep/points.h"
#include "scenarios/studies/sweep/spool.h"

namespace goodputsim::scenarios {

// How much of its result a row holds, beside its summary.
enum class RowDetail { kNone, kWithoutScenario, kWhole };

class SweepRows {
 public:
  using Row = schema::SweepResult::Row;

  // A row for each of the shard's points. `points` must outlive this.
  SweepRows(const Points& points, Shard shard, RowDetail detail);

  int64_t size() const { return static_cast<int64_t>(on_front_.size()); }
  int64_t PointOf(int64_t row) const { return row * shard_.count + shard_.index - 1; }

  // Once for each row, from any thread and in any order.
  void Add(schema::SweepPoint point);
  void MarkBest(int64_t row) { best_ = row; }
  void MarkOnFront(int64_t row) { on_front_[row] = true; }

  // Its summary or its error. Of its result there are only the warnings.
  Row Outcome(int64_t row) const { return outcomes_.Get(row); }
  // All but `settings` and `result`.
  Row Brief(int64_t row) const;
  // With as much of the result as was asked for.
  Row Whole(int64_t row) const;
  std::optional<int64_t> best() const { return best_; }
  // Whether all rows so far could be read back. One that could not was empty.
  absl::Status status() const;

 private:
  class RowSpool {
   public:
    void Put(int64_t number, const Row& row);
    Row Get(int64_t number) const;
    absl::Status status() const { return spool_.status(); }

   private:
    Spool spool_;
    std::mutex mutex_;
    // Protobuf does not read back text that is no UTF-8, as a file's name may be.
    std::map<int64_t, Row> unreadable_;
  };

  const Points& points_;
  Shard shard_;
  RowDetail detail_;
  RowSpool outcomes_;
  RowSpool results_;
  std::optional<int64_t> best_;
  std::vector<bool> on_front_;
};

}  // namespace goodputsim::scenarios
