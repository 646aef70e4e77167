// Synthetic trace files, spelled out byte by byte so that they do not depend on our own schema.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/result.pb.h"

namespace goodputsim::scenarios {

std::string Varint(uint64_t value);
std::string NumberField(int field, uint64_t value);
std::string BytesField(int field, const std::string& bytes);
std::string Framed(const std::string& record);

// Fields of a node. 9 is the attribute's int64.
std::string IntegerAttribute(const std::string& name, int64_t value, int field = 9);
std::string TextAttribute(const std::string& name, const std::string& value);

std::string MetadataRecord();
std::string NodeRecord(uint64_t id, int type, const std::vector<uint64_t>& data_deps,
                       const std::string& more);
std::string ComputeRecord(uint64_t id, const std::vector<uint64_t>& data_deps, uint64_t micros,
                          const std::string& more = "");
std::string CollectiveRecord(uint64_t id, const std::vector<uint64_t>& data_deps, int comm_type,
                             int64_t size, const std::string& more = "");

std::string Gzip(const std::string& bytes);

// A new, empty folder, with its slash.
std::string FreshFolder();
void WriteBytes(const std::string& path, const std::string& bytes);
// Writes job.0.et and so on into a fresh folder, and returns the prefix.
std::string WriteRanks(const std::vector<std::string>& files);

absl::StatusOr<schema::Result> SimulateText(const std::string& scenario);
// On one node of four accelerators, with links of 1 GB/s and no latency.
absl::StatusOr<schema::Result> SimulateTrace(const std::string& source,
                                             const std::string& more_job = "",
                                             const std::string& more_scenario = "");

}  // namespace goodputsim::scenarios
