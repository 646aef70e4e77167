// The progress of work that is made of simulations, such as a sweep.
//
//   OuterProgress progress(options, "Trying levers");
//   ParallelFor(count, options.threads, [&](size_t i) {
//     results[i] = Simulate(scenarios[i], progress.ForTask());
//     progress.FinishOneOf(count);
//   });
#pragma once

#include <cstddef>
#include <mutex>
#include <string>

#include "absl/strings/string_view.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

// May be called from any thread.
class OuterProgress {
 public:
  OuterProgress(Options options, std::string activity);

  void Report(absl::string_view activity, double fraction);
  void FinishOneOf(size_t tasks);

  // For one simulation on one thread. Whatever that reports repeats the last report of the whole,
  // so that a long task is not silent. It must not outlive this.
  Options ForTask();

 private:
  void Repeat() const;

  const Options options_;
  std::mutex mutex_;
  std::string activity_;
  double fraction_ = 0;
  size_t finished_ = 0;
};

}  // namespace goodputsim::scenarios
