#include "scenarios/studies/plan/stop.h"

#include <thread>
#include <utility>

namespace goodputsim::scenarios {
namespace {

struct Abandoned {};

}  // namespace

// A simulation can take minutes, and its progress callback is the only way into it. The exception
// never leaves this function: threads that the work has started do not throw it.
bool RunUnlessStopped(const StopCheck& stop, Options options,
                      const std::function<void(const Options&)>& work) {
  if (ReasonToStop(stop)) return false;
  if (stop) {
    options.progress = [&stop, owner = std::this_thread::get_id(),
                        report = std::move(options.progress)](absl::string_view activity,
                                                              double fraction) {
      if (std::this_thread::get_id() == owner && stop()) throw Abandoned();
      if (report) report(activity, fraction);
    };
  }
  try {
    work(options);
  } catch (const Abandoned&) {
    return false;
  }
  return true;
}

}  // namespace goodputsim::scenarios
