#include "tools/cli/signals.h"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <thread>

#include "scenarios/files/text/output_file.h"

namespace goodputsim::tools {
namespace {

enum class Interrupt : uint8_t { kEndsProcess, kAwaited, kCaught };
std::atomic<Interrupt> interrupt = Interrupt::kEndsProcess;

bool Catch(int signal) {
  Interrupt awaited = Interrupt::kAwaited;
  return signal == SIGINT && interrupt.compare_exchange_strong(awaited, Interrupt::kCaught);
}

}  // namespace

InterruptCatcher::InterruptCatcher() { interrupt = Interrupt::kAwaited; }
InterruptCatcher::~InterruptCatcher() { interrupt = Interrupt::kEndsProcess; }
bool InterruptCatcher::caught() const { return interrupt == Interrupt::kCaught; }

void CleanUpOnSignals() {
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);  // nohup ignores SIGHUP.
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    int signal = 0;
    do {
      sigwait(&signals, &signal);
    } while (Catch(signal));
    scenarios::AbandonOutput();
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    std::raise(signal);
  }).detach();
}

}  // namespace goodputsim::tools
