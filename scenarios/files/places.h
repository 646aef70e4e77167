// Where each key was written, so that an error from any layer can name file and line.
#pragma once

#include <map>
#include <string>

#include "absl/status/status.h"

namespace goodputsim::scenarios {

class Places {
 public:
  // `place` is "design.yaml:14", or a flag such as "--set". The key "" is the whole file.
  void Set(const std::string& key, std::string place);
  // Forgets the key and all beneath it.
  void Erase(const std::string& key);

  // The place of the key, or else of the nearest key that encloses it.
  std::string Find(std::string key) const;

  // Turns BadInput("job.parallelism", "...") into "design.yaml:14: job.parallelism: ...". A status
  // without a key passes unchanged, so locating twice does no harm.
  absl::Status Locate(const absl::Status& status) const;

 private:
  std::map<std::string, std::string> places_;
};

}  // namespace goodputsim::scenarios
