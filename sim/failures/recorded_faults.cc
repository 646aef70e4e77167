#include "sim/failures/recorded_faults.h"

#include <algorithm>
#include <boost/random/uniform_int_distribution.hpp>
#include <boost/random/uniform_real_distribution.hpp>
#include <functional>
#include <queue>
#include <utility>

#include "sim/base/random.h"

namespace goodputsim::sim {
namespace {

// One pass through the record, for one block of the job's nodes.
class RecordCopy {
 public:
  RecordCopy(const FaultRecord& record, int first_job_node, int nodes, RandomStream& stream)
      : record_(record), first_job_node_(first_job_node), nodes_(nodes) {
    if (nodes < record.nodes) {
      node_shift_ = boost::random::uniform_int_distribution<int>(0, record.nodes - 1)(stream);
    }
    if (first_job_node == 0) return;
    const double share = boost::random::uniform_real_distribution<double>()(stream);
    const RunDuration start = OnFaultClock(share * record.span.seconds());
    index_ = static_cast<size_t>(
        std::partition_point(record.faults.begin(), record.faults.end(),
                             [&](const Fault& fault) { return fault.time < start; }) -
        record.faults.begin());
    time_shift_ -= start;
  }

  Fault Next() {
    // A whole lap without a fault means that these nodes have none.
    for (size_t tries = record_.faults.size(); tries > 0; --tries) {
      if (!record_.repeat && taken_ == record_.faults.size()) break;
      if (index_ == record_.faults.size()) {
        index_ = 0;
        time_shift_ += record_.span;
      }
      Fault fault = record_.faults[index_++];
      ++taken_;
      fault.time += time_shift_;
      if (MoveIntoJob(fault)) return fault;
    }
    return {};
  }

 private:
  bool MoveIntoJob(Fault& fault) const {
    const int per_node = record_.parts_per_node[fault.kind];
    if (per_node == 0) return first_job_node_ == 0;
    const int node = (fault.part / per_node + node_shift_) % record_.nodes;
    fault.part = (first_job_node_ + node) * per_node + fault.part % per_node;
    return node < nodes_;
  }

  const FaultRecord& record_;
  int first_job_node_;
  int nodes_;
  int node_shift_ = 0;
  RunDuration time_shift_;
  size_t index_ = 0;
  size_t taken_ = 0;
};

class MergedCopies final : public FaultStream {
 public:
  MergedCopies(const FaultRecord& record, int job_nodes, RandomStream stream) {
    for (int first = 0; first < job_nodes; first += record.nodes) {
      copies_.emplace_back(record, first, std::min(record.nodes, job_nodes - first), stream);
      heads_.push_back(copies_.back().Next());
      order_.emplace(heads_.back().time, heads_.size() - 1);
    }
  }

 private:
  using Head = std::pair<RunDuration, size_t>;

  void Fill(std::span<Fault> faults) override {
    for (Fault& fault : faults) {
      const size_t copy = order_.top().second;
      order_.pop();
      fault = std::exchange(heads_[copy], copies_[copy].Next());
      order_.emplace(heads_[copy].time, copy);
    }
  }

  std::vector<RecordCopy> copies_;
  std::vector<Fault> heads_;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> order_;
};

class RecordedFaults final : public FaultModel {
 public:
  RecordedFaults(FaultRecord record, int job_nodes)
      : record_(std::move(record)), job_nodes_(job_nodes) {
    std::stable_sort(record_.faults.begin(), record_.faults.end(),
                     [](const Fault& a, const Fault& b) { return a.time < b.time; });
  }

  std::unique_ptr<FaultStream> Open(uint64_t seed, uint64_t replication) const override {
    return std::make_unique<MergedCopies>(record_, job_nodes_,
                                          MakeRandomStream(seed, "trace", replication));
  }
  bool is_random() const override { return job_nodes_ != record_.nodes; }

 private:
  FaultRecord record_;
  int job_nodes_;
};

}  // namespace

std::unique_ptr<FaultModel> MakeRecordedFaults(FaultRecord record, int job_nodes) {
  return std::make_unique<RecordedFaults>(std::move(record), job_nodes);
}

}  // namespace goodputsim::sim
