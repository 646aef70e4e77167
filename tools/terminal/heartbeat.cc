#include "tools/terminal/heartbeat.h"

#include <chrono>
#include <condition_variable>
#include <ctime>
#include <mutex>

namespace goodputsim::tools {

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
