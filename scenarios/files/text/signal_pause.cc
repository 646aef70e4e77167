#include "scenarios/files/text/signal_pause.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>

namespace goodputsim::scenarios {
namespace {

constexpr std::array kPausedSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ};

struct SignalPauses {
  std::mutex mutex;
  std::condition_variable all_ended;
  std::array<struct sigaction, kPausedSignals.size()> actions_before = {};
  std::atomic<int> under_way = 0;
  std::atomic<int> held_signal = 0;
};

SignalPauses& Pauses() {
  static SignalPauses pauses;
  return pauses;
}

void ReleaseHeldSignal() {
  const int signal = Pauses().held_signal.exchange(0);
  if (signal != 0) kill(getpid(), signal);
}

void HoldSignal(int signal) {
  Pauses().held_signal = signal;
  // The last pause may have ended since this handler began.
  if (Pauses().under_way == 0) ReleaseHeldSignal();
}

}  // namespace

SignalPause::SignalPause() {
  SignalPauses& pauses = Pauses();
  std::unique_lock lock(pauses.mutex);
  pauses.all_ended.wait(lock, [&] { return pauses.held_signal == 0 || pauses.under_way == 0; });
  if (++pauses.under_way > 1) return;
  struct sigaction hold = {};
  hold.sa_handler = HoldSignal;
  hold.sa_flags = SA_RESTART;
  for (size_t i = 0; i < kPausedSignals.size(); ++i) {
    sigaction(kPausedSignals[i], &hold, &pauses.actions_before[i]);
  }
}

SignalPause::~SignalPause() {
  SignalPauses& pauses = Pauses();
  const std::lock_guard lock(pauses.mutex);
  if (pauses.under_way == 1) {
    for (size_t i = 0; i < kPausedSignals.size(); ++i) {
      sigaction(kPausedSignals[i], &pauses.actions_before[i], nullptr);
    }
  }
  if (--pauses.under_way > 0) return;
  ReleaseHeldSignal();
  pauses.all_ended.notify_all();
}

}  // namespace goodputsim::scenarios
