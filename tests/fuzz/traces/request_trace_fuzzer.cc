// Every format of request trace, each reached from its own seed.
#include <cstdint>
#include <string>

#include "scenarios/formats/request_traces/request_trace.h"
#include "sim/base/status.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto file =
      goodputsim::scenarios::ParseRequestTrace(std::string(data, data + size), "fuzz", {});
  if (!file.ok()) return 0;
  double last_s = 0;
  for (const goodputsim::sim::RecordedRequest& request : file->trace.requests) {
    GOODPUT_CHECK(request.arrival_s >= last_s);
    GOODPUT_CHECK(request.input_tokens > 0 && request.output_tokens > 0);
    GOODPUT_CHECK(request.first_piece + request.piece_count <= file->trace.pieces.size());
    last_s = request.arrival_s;
  }
  return 0;
}
