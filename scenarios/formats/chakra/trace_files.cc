#include "scenarios/formats/chakra/trace_files.h"

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <filesystem>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/chakra/limits.h"
#include "scenarios/formats/chakra/rank_file.h"
#include "scenarios/formats/chakra/records.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

namespace fs = std::filesystem;
using workloads::kChakraKey;
using FilesByRank = std::multimap<int64_t, std::string>;

// "job.3.et.gz" gives "job" and 3.
std::optional<std::pair<std::string, int64_t>> SplitName(absl::string_view name) {
  if (absl::EndsWithIgnoreCase(name, ".gz")) name.remove_suffix(3);
  if (!absl::EndsWithIgnoreCase(name, ".et")) return std::nullopt;
  name.remove_suffix(3);
  const size_t dot = name.rfind('.');
  int64_t rank = 0;
  if (dot == name.npos || !absl::SimpleAtoi(name.substr(dot + 1), &rank) || rank < 0) {
    return std::nullopt;
  }
  return std::pair(std::string(name.substr(0, dot)), rank);
}

// The traces in a folder, by the names of their prefixes.
std::map<std::string, FilesByRank> TracesIn(const fs::path& folder) {
  std::map<std::string, FilesByRank> traces;
  for (const std::string& name : Files().List(folder.string())) {
    if (const auto parts = SplitName(name))
      traces[parts->first].emplace(parts->second, (folder / name).string());
  }
  return traces;
}

std::vector<std::string> PrefixesIn(const fs::path& folder) {
  std::vector<std::string> prefixes;
  for (const auto& [prefix, files] : TracesIn(folder)) prefixes.push_back(prefix);
  return prefixes;
}

absl::StatusOr<std::string> PrefixOf(const std::string& source) {
  if (!FilesWithPrefix(source).empty()) return source;
  if (!Files().IsFolder(source)) {
    const std::vector<std::string> others = PrefixesIn(fs::path(source).parent_path());
    return BadInput(kChakraKey, "there is no ", RankPath(source, 0), ".",
                    others.empty() ? " Give the path of the traces without the rank and .et."
                                   : SuggestOrList(fs::path(source).filename().string(), others));
  }
  const std::vector<std::string> prefixes = PrefixesIn(source);
  if (prefixes.size() == 1) return (fs::path(source) / prefixes.front()).string();
  if (prefixes.empty()) {
    return BadInput(kChakraKey, "the folder ", source, " holds no trace. Name the files ",
                    "NAME.0.et, NAME.1.et and so on.");
  }
  return BadInput(kChakraKey, "the folder ", source, " holds several traces. Add a prefix to the ",
                  "path.", SuggestOrList("", prefixes));
}

// A gzip file ends with its size when unpacked. The end of a cut-off one is noise, which is why it
// must agree with deflate's best ratio.
int64_t ExpandedSize(const std::string& bytes) {
  constexpr int64_t kBestRatio = 1032;
  const int64_t size = std::ssize(bytes);
  if (size < 4 || !IsGzip(bytes)) return size;
  const int64_t claimed =
      boost::endian::load_little_u32(reinterpret_cast<const uint8_t*>(&bytes[size - 4]));
  return claimed <= size * kBestRatio ? claimed : size;
}

// Refuses too much before any of it is parsed. That takes reading the compressed files.
absl::Status CheckSizes(ChakraFiles& files) {
  int64_t total = 0;
  for (const std::string& path : files.paths) {
    int64_t size = Files().SizeOf(path);
    if (size <= kMaxDecompressedBytes && absl::EndsWithIgnoreCase(path, ".gz")) {
      ASSIGN_OR_RETURN(std::string bytes, files.Read(path));
      size = ExpandedSize(files.already_read[path] = std::move(bytes));
    }
    total += size;
    if (size <= kMaxDecompressedBytes && total <= kMaxChakraBytes) continue;
    return BadInput(kChakraKey, path, ": the trace is too large, or this file is cut off. The ",
                    "limits are ", FormatBinaryBytes(kMaxDecompressedBytes), " in one file and ",
                    FormatBinaryBytes(kMaxChakraBytes), " in all, decompressed. Record a single ",
                    "step, or let one rank's trace stand for all.");
  }
  return absl::OkStatus();
}

}  // namespace

std::string RankPath(const std::string& prefix, int64_t rank) {
  return absl::StrCat(prefix, ".", rank, ".et");
}

std::string GroupsPath(const std::string& prefix) { return prefix + ".groups.json"; }

std::string ChakraFiles::PathOf(int64_t rank) const {
  return rank < std::ssize(paths) ? paths[rank] : RankPath(prefix, rank);
}

absl::StatusOr<std::string> ChakraFiles::Read(const std::string& path) const {
  const auto kept = already_read.find(path);
  return kept != already_read.end() ? kept->second : Files().Read(path, kMaxFileBytes);
}

FilesByRank FilesWithPrefix(const std::string& prefix) {
  const fs::path path(prefix);
  return std::move(TracesIn(path.parent_path())[path.filename().string()]);
}

absl::StatusOr<ChakraFiles> FindChakraFiles(const std::string& source) {
  ChakraFiles files;
  if (FilesWithPrefix(source).empty() && Files().IsFile(source)) {
    const auto parts = SplitName(source);
    files = {parts ? parts->first : source, {source}, true};
    RETURN_IF_ERROR(CheckSizes(files));
    return files;
  }
  ASSIGN_OR_RETURN(files.prefix, PrefixOf(source));
  for (const auto& [rank, path] : FilesWithPrefix(files.prefix)) {
    if (rank < std::ssize(files.paths)) {
      return BadInput(kChakraKey, "rank ", rank, " has two files, ",
                      std::min(path, files.paths.back()), " and ",
                      std::max(path, files.paths.back()), ". Remove one.");
    }
    if (rank > std::ssize(files.paths)) {
      return BadInput(kChakraKey, "rank ", files.paths.size(), " is missing: there is ", path,
                      ", but no ", files.PathOf(std::ssize(files.paths)), ". Add it, or name one ",
                      "file, to let it stand for all ranks.");
    }
    files.paths.push_back(path);
  }
  RETURN_IF_ERROR(CheckSizes(files));
  const std::string& first = files.paths.front();
  ASSIGN_OR_RETURN(std::string bytes, files.Read(first));
  ASSIGN_OR_RETURN(const ChakraHeader header, ParseChakraHeader(bytes, first));
  files.already_read[first] = std::move(bytes);
  if (header.ranks > std::ssize(files.paths)) {
    return BadInput(kChakraKey, "rank ", files.paths.size(), " is missing: ", files.paths.front(),
                    " is one of ", header.ranks, " files, but there is no ",
                    files.PathOf(std::ssize(files.paths)), ". Add it.");
  }
  files.shared = files.paths.size() == 1 && header.ranks == 0;
  return files;
}

}  // namespace goodputsim::scenarios
