// The patterns of --hosts: the first line is the list, and the rest a host.
#include <cstdint>
#include <string>

#include "scenarios/formats/failure_traces/host_patterns.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(data, data + size);
  const size_t line_end = text.find('\n');
  const auto hosts = goodputsim::scenarios::HostPatterns::Parse(text.substr(0, line_end));
  if (hosts.ok()) hosts->Match(text.substr(line_end + 1));
  return 0;
}
