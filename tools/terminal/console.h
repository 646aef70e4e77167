// The two output streams, and the progress bar that shares one of them.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <ostream>
#include <string>
#include <utility>

#include <thread>
#include "absl/strings/string_view.h"
#include "tools/terminal/style.h"

namespace goodputsim::tools {

class Console {
 public:
  using Clock = std::chrono::steady_clock;

  struct Abilities {
    bool colour_out = false;
    bool colour_err = false;
    size_t progress_columns = 0;  // 0: no progress bar.
  };
  // What the process's own streams can show. Respects NO_COLOR and TERM=dumb.
  static Abilities Detect();

  Console(std::ostream& out, std::ostream& err, Abilities abilities);

  // Clears the progress bar first.
  std::ostream& out();
  const Style& style() const { return out_style_; }
  bool shows_progress() const { return progress_columns_ > 0; }

  void Note(absl::string_view message);
  void Warn(absl::string_view message);
  void Fail(absl::string_view message);

  // For a caller that draws its own bar.
  using ProgressListener = std::function<void(absl::string_view activity, double fraction)>;
  void SendProgressTo(ProgressListener listener) { listener_ = std::move(listener); }

  // From any thread. The bar appears once the program has run for a second.
  void Progress(absl::string_view activity, double fraction, Clock::time_point now = Clock::now());
  // Shows that the program is at work, if nothing has said how far it is for a second. Once a
  // result is being printed it does nothing.
  void Pulse(Clock::time_point now = Clock::now());

 private:
  void Draw(const std::string& line);
  void ClearBar();
  void Say(const std::string& lines);

  std::ostream& out_;
  std::ostream& err_;
  Style out_style_;
  Style err_style_;
  size_t progress_columns_;
  ProgressListener listener_;
  std::mutex mutex_;
  bool bar_shown_ = false;
  bool printing_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_progress_ = start_;
  Clock::time_point next_draw_;
  std::string activity_;
  Clock::time_point activity_start_;
  double start_fraction_ = 0;
};

// For work that cannot tell how far it is, such as reading a long failure trace.
// Pulses `console` until the thread is destroyed, but only while the process computes, so that it
// does not write over someone who types a scenario.
std::jthread StartHeartbeat(Console& console);

}  // namespace goodputsim::tools
