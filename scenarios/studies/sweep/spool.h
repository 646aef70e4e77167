// Numbered records of which only the first few stay in memory.
//
// The others go to a file in the temporary folder (TMPDIR), which has no name and so ends with the
// process. If that cannot be written, they stay in memory too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace goodputsim::scenarios {

// May be called from any thread.
class Spool {
 public:
  explicit Spool(size_t bytes_in_memory = 1 << 18) : room_(bytes_in_memory) {}
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  // Once for each number, in any order.
  void Put(size_t number, std::string record);
  // Empty if there is none, or if it cannot be read back, which status() then says.
  std::string Get(size_t number) const;
  absl::Status status() const;

 private:
  // Returns where the record starts.
  std::optional<uint64_t> WriteOut(const std::string& record);

  mutable std::mutex mutex_;
  size_t room_;
  absl::flat_hash_map<size_t, std::string> in_memory_;
  std::optional<int> file_;  // Negative if it could not be made.
  uint64_t end_ = 0;
  struct Extent {
    uint64_t start : 40;
    uint64_t size : 24;
  };
  std::vector<Extent> extents_;  // In the file, by number.
  mutable absl::Status status_;
};

// A long text that is made in full before any of it is shown.
class SpooledText {
 public:
  void Append(absl::string_view text);
  absl::Status CopyTo(std::ostream& out) const;

 private:
  Spool pieces_;
  size_t count_ = 0;
  std::string last_;  // Not yet among the pieces.
};

}  // namespace goodputsim::scenarios
