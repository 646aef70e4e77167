#include "tools/terminal/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <chrono>
#include <condition_variable>
#include <ctime>
#include <mutex>
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sim/base/format.h"

namespace goodputsim::tools {
namespace {

constexpr auto kQuietStart = std::chrono::seconds(1);
constexpr auto kRedrawPeriod = std::chrono::milliseconds(100);
constexpr size_t kProgressBlocks = 20;

std::string EnvironmentValue(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Console::Abilities Console::Detect() {
  if (EnvironmentValue("TERM") == "dumb") return {};
  const bool colour = EnvironmentValue("NO_COLOR").empty();
  Abilities abilities{.colour_out = colour && isatty(STDOUT_FILENO) != 0};
  if (isatty(STDERR_FILENO) != 0) {
    winsize window = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    abilities.colour_err = colour;
    abilities.progress_columns = window.ws_col > 0 ? window.ws_col : 80;
  }
  return abilities;
}

Console::Console(std::ostream& out, std::ostream& err, Abilities abilities)
    : out_(out),
      err_(err),
      out_style_{abilities.colour_out},
      err_style_{abilities.colour_err},
      progress_columns_(abilities.progress_columns),
      next_draw_(start_ + kQuietStart) {}

void Console::Draw(const std::string& line) {
  err_ << "\r" << line.substr(0, progress_columns_ - 1) << "\x1b[K" << std::flush;
  bar_shown_ = true;
}

void Console::ClearBar() {
  if (bar_shown_) err_ << "\r\x1b[K" << std::flush;
  bar_shown_ = false;
}

std::ostream& Console::out() {
  const std::lock_guard lock(mutex_);
  ClearBar();
  printing_ = true;
  return out_;
}

void Console::Say(const std::string& lines) {
  const std::lock_guard lock(mutex_);
  ClearBar();
  out_.flush();
  err_ << lines << std::flush;
}

void Console::Note(absl::string_view message) { Say(Wrap(message)); }

void Console::Warn(absl::string_view message) {
  constexpr absl::string_view kLabel = "warning: ";
  Say(err_style_.Paint(Tone::kCaution, kLabel) +
      Wrap(message, kLabel.size()).erase(0, kLabel.size()));
}

// An error stays on its line, where editors and grep expect it.
void Console::Fail(absl::string_view message) {
  std::string lines;
  for (const absl::string_view line : absl::StrSplit(absl::StripSuffix(message, "\n"), '\n')) {
    absl::StrAppend(&lines, lines.empty() ? err_style_.Paint(Tone::kBad, line) : Printable(line),
                    "\n");
  }
  Say(lines);
}

void Console::Progress(absl::string_view activity, double fraction, Clock::time_point now) {
  if (listener_) listener_(activity, fraction);
  if (progress_columns_ == 0) return;
  const std::lock_guard lock(mutex_);
  fraction = fraction > 0 ? std::min(fraction, 1.0) : 0;
  if (activity != activity_ || fraction < start_fraction_) {
    activity_ = std::string(activity);
    activity_start_ = now;
    start_fraction_ = fraction;
  }
  last_progress_ = now;
  if (now < next_draw_) return;
  next_draw_ = now + kRedrawPeriod;
  const auto filled = static_cast<size_t>(fraction * kProgressBlocks);
  std::string line =
      absl::StrFormat("%s [%s%s] %2.0f%%", Printable(activity), std::string(filled, '#'),
                      std::string(kProgressBlocks - filled, '.'), std::floor(100 * fraction));
  const double elapsed_s = std::chrono::duration<double>(now - activity_start_).count();
  if (elapsed_s > 0.5 && fraction > start_fraction_) {
    const double left_s = std::ceil(elapsed_s * (1 - fraction) / (fraction - start_fraction_));
    absl::StrAppend(&line, ", ", left_s < 100 ? absl::StrCat(left_s, " s") : FormatSeconds(left_s),
                    " left");
  }
  Draw(line);
}

void Console::Pulse(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (progress_columns_ == 0 || printing_ || now < last_progress_ + kQuietStart) return;
  Draw(absl::StrCat("Working, ", (now - start_) / std::chrono::seconds(1), " s so far"));
}

std::jthread StartHeartbeat(Console& console) {
  if (!console.shows_progress()) return {};
  return std::jthread([&console](const std::stop_token& stop) {
    constexpr auto kPeriod = std::chrono::milliseconds(250);
    constexpr std::clock_t kLeastWork = CLOCKS_PER_SEC / 200;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    std::clock_t before = std::clock();
    while (!sleeper.wait_for(lock, stop, kPeriod, [&] { return stop.stop_requested(); })) {
      if (std::clock() - before > kLeastWork) console.Pulse();
      before = std::clock();
    }
  });
}

}  // namespace goodputsim::tools
