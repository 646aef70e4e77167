#include "tests/scenarios/formats/chakra/trace_fixture.h"

#define ZLIB_CONST
#include <gtest/gtest.h>
#include <zlib.h>

#include <cstdlib>
#include <fstream>

#include "scenarios/files/load.h"
#include "scenarios/simulate/simulate.h"

namespace goodputsim::scenarios {

std::string Varint(uint64_t value) {
  const auto low = static_cast<char>(value % 128 + (value < 128 ? 0 : 128));
  return low + (value < 128 ? "" : Varint(value / 128));
}
std::string NumberField(int field, uint64_t value) {
  return Varint(uint64_t{8} * field) + Varint(value);
}
std::string BytesField(int field, const std::string& bytes) {
  return Varint(uint64_t{8} * field + 2) + Framed(bytes);
}
std::string Framed(const std::string& record) { return Varint(record.size()) + record; }

std::string IntegerAttribute(const std::string& name, int64_t value, int field) {
  return BytesField(10, BytesField(1, name) + NumberField(field, value));
}
std::string TextAttribute(const std::string& name, const std::string& value) {
  return BytesField(10, BytesField(1, name) + BytesField(29, value));
}

std::string MetadataRecord() { return Framed(BytesField(1, "0.0.4")); }

std::string NodeRecord(uint64_t id, int type, const std::vector<uint64_t>& data_deps,
                       const std::string& more) {
  std::string packed;
  for (const uint64_t need : data_deps) packed += Varint(need);
  return Framed((id == 0 ? "" : NumberField(1, id)) + NumberField(3, type) + BytesField(5, packed) +
                more);
}
std::string ComputeRecord(uint64_t id, const std::vector<uint64_t>& data_deps, uint64_t micros,
                          const std::string& more) {
  return NodeRecord(id, 4, data_deps, NumberField(7, micros) + more);
}
std::string CollectiveRecord(uint64_t id, const std::vector<uint64_t>& data_deps, int comm_type,
                             int64_t size, const std::string& more) {
  return NodeRecord(
      id, 7, data_deps,
      IntegerAttribute("comm_type", comm_type) + IntegerAttribute("comm_size", size) + more);
}

std::string Gzip(const std::string& bytes) {
  z_stream stream = {};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string FreshFolder() {
  std::string pattern = ::testing::TempDir() + "/traceXXXXXX";
  return std::string(mkdtemp(pattern.data())) + "/";
}

void WriteBytes(const std::string& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

std::string WriteRanks(const std::vector<std::string>& files) {
  std::string prefix = FreshFolder() + "job";
  for (size_t rank = 0; rank < files.size(); ++rank) {
    WriteBytes(absl::StrCat(prefix, ".", rank, ".et"), files[rank]);
  }
  return prefix;
}

absl::StatusOr<schema::Result> SimulateText(const std::string& scenario) {
  ASSIGN_OR_RETURN(const schema::Scenario parsed, ParseScenario(scenario));
  return Simulate(parsed, {.threads = 1, .progress = {}});
}

absl::StatusOr<schema::Result> SimulateTrace(const std::string& source, const std::string& more_job,
                                             const std::string& more_scenario) {
  return SimulateText(absl::StrCat(R"(
cluster:
  accelerator: {extends: h100-sxm, peak_flops: {bf16: 1 TFLOP/s}, memory_bandwidth: 1 TB/s}
  accelerators: 4
  scale_up: {bandwidth: 1 GB/s, latency: 0}
  collective_library: ideal
job: {collective_algorithm: ring, chakra: ')",
                                   source, "', ", more_job, "}\n", more_scenario));
}

}  // namespace goodputsim::scenarios
