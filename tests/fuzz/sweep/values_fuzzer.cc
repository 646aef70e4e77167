// The lists and ranges of --vary.
#include <cstdint>
#include <string>

#include "scenarios/studies/sweep/values.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(data, data + size);
  for (const char* path : {"cluster.nodes", "checkpoint.interval", "cost.pue"}) {
    goodputsim::scenarios::ParseValues(path, text).IgnoreError();
  }
  goodputsim::scenarios::ParseValues(text, "1..4").IgnoreError();
  return 0;
}
