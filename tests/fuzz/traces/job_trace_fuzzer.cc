// Every format of job trace, each reached from its own seed.
#include <cstdint>
#include <string>

#include "scenarios/formats/job_traces/job_trace.h"
#include "sim/base/status.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto file =
      goodputsim::scenarios::ParseJobTrace(std::string(data, data + size), "fuzz", {}, 8);
  if (!file.ok()) return 0;
  GOODPUT_CHECK(!file->jobs.empty() && file->counts.read() == std::ssize(file->jobs));
  for (const goodputsim::scenarios::TraceJob& job : file->jobs) {
    GOODPUT_CHECK(!job.name.empty() && job.accelerators >= 1);
    GOODPUT_CHECK(job.submit.ticks() >= 0 && job.submit.seconds() <= 3e9);
    GOODPUT_CHECK(job.runtime.ticks() >= 0 && job.runtime.seconds() <= 3e9);
    GOODPUT_CHECK(job.limit.ticks() > 0 && job.group < std::ssize(file->groups));
  }
  return 0;
}
