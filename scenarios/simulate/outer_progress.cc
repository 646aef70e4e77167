#include "scenarios/simulate/outer_progress.h"

#include <utility>

namespace goodputsim::scenarios {

OuterProgress::OuterProgress(Options options, std::string activity)
    : options_(std::move(options)), activity_(std::move(activity)) {}

void OuterProgress::Report(absl::string_view activity, double fraction) {
  const std::lock_guard lock(mutex_);
  activity_ = std::string(activity);
  fraction_ = fraction;
  Repeat();
}

void OuterProgress::FinishOneOf(size_t tasks) {
  const std::lock_guard lock(mutex_);
  fraction_ = static_cast<double>(++finished_) / static_cast<double>(tasks);
  Repeat();
}

Options OuterProgress::ForTask() {
  Options options = options_;
  options.threads = 1;
  if (!options.progress) return options;
  options.progress = [this](absl::string_view, double) {
    const std::lock_guard lock(mutex_);
    Repeat();
  };
  return options;
}

void OuterProgress::Repeat() const {
  if (options_.progress) options_.progress(activity_, fraction_);
}

}  // namespace goodputsim::scenarios
