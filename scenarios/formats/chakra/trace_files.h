// Finds the files of a Chakra trace: PREFIX.0.et, PREFIX.1.et and so on, each of which may end in
// .gz.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace goodputsim::scenarios {

struct ChakraFiles {
  // Where that rank's file is, or would be.
  std::string PathOf(int64_t rank) const;
  absl::StatusOr<std::string> Read(const std::string& path) const;

  std::string prefix;
  std::vector<std::string> paths;  // By rank.
  // The one file stands for all ranks. So it is where the user named a file, or where there is only
  // that of rank 0 and it does not say how many there should be.
  bool shared = false;
  std::map<std::string, std::string> already_read = {};  // By path: those that finding them read.
};

// `source` is a prefix, a folder with one trace in it, or one file. Refuses a gap among the ranks,
// and files that are too large.
absl::StatusOr<ChakraFiles> FindChakraFiles(const std::string& source);

// The files that exist under a prefix, by rank.
std::multimap<int64_t, std::string> FilesWithPrefix(const std::string& prefix);

std::string RankPath(const std::string& prefix, int64_t rank);
std::string GroupsPath(const std::string& prefix);

}  // namespace goodputsim::scenarios
