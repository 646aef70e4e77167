// The one way in for users' files: scenarios, models, topologies, traces and logs. Readers ask
// Files(), which is the disk unless the program supplies another source, as a web page would with
// the files that were dropped on it. Like the file system, a source belongs to the whole process.
//
//   const UseFiles use(dropped_files);
//   ASSIGN_OR_RETURN(const LoadedScenario loaded, LoadScenario("design.yaml"));
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace goodputsim::scenarios {

// kOther is a pipe or a device, which can be read only once.
enum class FileKind : uint8_t { kMissing, kFile, kFolder, kOther };

// May be called from many threads.
class FileSource {
 public:
  virtual ~FileSource() = default;

  virtual FileKind KindOf(const std::string& path) const = 0;
  virtual int64_t SizeOf(const std::string& path) const = 0;  // 0 unless it is a kFile.
  // The names in a folder, in any order. Empty if there is no such folder.
  virtual std::vector<std::string> List(const std::string& folder) const = 0;
  // The path "-" is standard input. An error is a BadInput that names the file.
  virtual absl::StatusOr<std::string> Read(const std::string& path, int64_t max_bytes) const = 0;

  bool Has(const std::string& path) const { return KindOf(path) != FileKind::kMissing; }
  bool IsFile(const std::string& path) const { return KindOf(path) == FileKind::kFile; }
  bool IsFolder(const std::string& path) const { return KindOf(path) == FileKind::kFolder; }
};

const FileSource& Files();

// While it lives, Files() is `source`. Make it before any thread reads.
class UseFiles {
 public:
  explicit UseFiles(const FileSource& source);
  UseFiles(const UseFiles&) = delete;
  UseFiles& operator=(const UseFiles&) = delete;
  ~UseFiles();

 private:
  const FileSource* before_;
};

// What to call the path in a message: itself, or "<stdin>".
inline std::string NameOfFile(const std::string& path) { return path == "-" ? "<stdin>" : path; }

}  // namespace goodputsim::scenarios
