#include "sim/run/ensemble.h"

#include <algorithm>
#include <atomic>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <utility>

#include "sim/base/parallel.h"

namespace goodputsim::sim {
namespace {

// `Tallied` is a RunOutcome or an Ensemble.
template <typename Tallied>
void AddTallies(const Tallied& from, Ensemble& sum) {
  const std::vector<CauseTally>& causes = from.causes;
  const std::array<TierTally, kMaxTiers>& tiers = from.tiers;
  sum.recovery += from.recovery;
  sum.causes.resize(std::max(sum.causes.size(), causes.size()));
  for (size_t cause = 0; cause < causes.size(); ++cause) {
    sum.causes[cause].faults += causes[cause].faults;
    sum.causes[cause].interruptions += causes[cause].interruptions;
    sum.causes[cause].lost_s += causes[cause].lost_s;
  }
  for (size_t tier = 0; tier < tiers.size(); ++tier) {
    sum.tiers[tier].written += tiers[tier].written;
    sum.tiers[tier].restores += tiers[tier].restores;
    sum.tiers[tier].sound += tiers[tier].sound;
    sum.tiers[tier].lasting += tiers[tier].lasting;
  }
}

}  // namespace

Statistic Ensemble::Of(const std::function<double(const RunTotals&)>& figure) const {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const RunTotals& run : runs) values.push_back(figure(run));
  return Summarise(std::move(values));
}

double Ensemble::MeanGoodput() const {
  double sum = 0;
  for (const RunTotals& run : runs) sum += run.goodput();
  return sum / static_cast<double>(runs.size());
}

Ensemble SimulateEnsemble(const RunModel& model, int64_t replications, int threads,
                          const ProgressCallback& progress) {
  const auto count = static_cast<size_t>(model.failures->faults->is_random() ? replications : 1);
  // Fixed batches fix the order of the sums, whatever the threads do.
  const size_t batch_count = std::min<size_t>(count, 128);
  std::vector<Ensemble> batches(batch_count);
  Ensemble all;
  all.runs.resize(count);
  std::atomic<size_t> first_given_up = batch_count;
  std::atomic<size_t> batches_done = 0;
  ParallelFor(batch_count, threads, [&](size_t batch) {
    const size_t end = (batch + 1) * count / batch_count;
    for (size_t run = batch * count / batch_count; run < end && batch < first_given_up; ++run) {
      RunOutcome outcome = SimulateReplication(model, run);
      all.runs[run] = outcome.totals;
      AddTallies(outcome, batches[batch]);
      if (outcome.ending == RunOutcome::Ending::kFinished) continue;
      batches[batch].given_up = std::move(outcome);
      size_t first = first_given_up;
      while (batch < first && !first_given_up.compare_exchange_weak(first, batch)) {
      }
    }
    if (!progress) return;
    progress("Simulating the run",
             static_cast<double>(++batches_done) / static_cast<double>(batch_count));
  });
  for (const Ensemble& batch : batches) AddTallies(batch, all);
  if (first_given_up < batch_count) all.given_up = batches[first_given_up].given_up;
  return all;
}

double Quantile(const std::vector<double>& sorted, double share) {
  const double position = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(position);
  const size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], position - static_cast<double>(below));
}

double ConfidenceHalfWidth(double standard_deviation, int64_t count) {
  if (count < 2) return 0;
  const auto samples = static_cast<double>(count);
  return boost::math::quantile(boost::math::students_t(samples - 1), 0.975) * standard_deviation /
         std::sqrt(samples);
}

Statistic Summarise(std::vector<double> values) {
  if (values.empty()) return {};
  std::sort(values.begin(), values.end());
  Statistic result = {
      .p05 = Quantile(values, 0.05), .p50 = Quantile(values, 0.5), .p95 = Quantile(values, 0.95)};
  // Summing around the median keeps equal values exact.
  const auto count = static_cast<double>(values.size());
  double offsets = 0;
  for (const double value : values) offsets += value - result.p50;
  result.mean = result.p50 + offsets / count;
  if (values.size() == 1) return result;
  double squares = 0;
  for (const double value : values) squares += (value - result.mean) * (value - result.mean);
  result.ci95 = ConfidenceHalfWidth(std::sqrt(squares / (count - 1)), std::ssize(values));
  return result;
}

}  // namespace goodputsim::sim
