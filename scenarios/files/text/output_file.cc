#include "scenarios/files/text/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <set>

#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// The file that a link points to, so that the link survives.
std::filesystem::path TargetOf(const std::string& path) {
  std::error_code error;
  const std::filesystem::path target = std::filesystem::canonical(path, error);
  return error ? std::filesystem::path(path) : target;
}

// Guarded by HoldOutput. Never destroyed, since AbandonOutput may come while the process exits.
std::set<std::filesystem::path>& TemporaryPaths() {
  static auto* const paths = new std::set<std::filesystem::path>;
  return *paths;
}

int CreateNew(const std::filesystem::path& path) {
  const auto hold = HoldOutput();
  return open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

// Returns 0 or an errno.
int WriteAndClose(int file, absl::string_view contents) {
  if (file < 0) return errno;
  int failure = 0;
  while (!contents.empty() && failure == 0) {
    const ssize_t count = write(file, contents.data(), contents.size());
    if (count >= 0) {
      contents.remove_prefix(static_cast<size_t>(count));
    } else if (errno != EINTR) {
      failure = errno;
    }
  }
  return close(file) != 0 && failure == 0 ? errno : failure;
}

}  // namespace

TemporaryPath::TemporaryPath(const std::filesystem::path& folder, absl::string_view suffix)
    : path(folder / absl::StrCat(".goodputsim-", getpid(), "-", gettid(), suffix)) {
  const auto hold = HoldOutput();
  TemporaryPaths().insert(path);
}

TemporaryPath::~TemporaryPath() {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  const auto hold = HoldOutput();
  TemporaryPaths().erase(path);
}

void AbandonOutput() {
  HoldOutput().release();  // It stays locked.
  std::error_code error;
  // Backwards, so that a file that is being renamed within a folder settles before the folder goes.
  for (auto path = TemporaryPaths().rbegin(); path != TemporaryPaths().rend(); ++path) {
    std::filesystem::remove_all(*path, error);
  }
}

std::unique_lock<std::mutex> HoldOutput() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

absl::Status CheckWritable(const std::string& path) {
  if (path.empty()) return BadInput("", "the name of an output file is empty. Give a path.");
  const auto refuse = [&](int error) {
    return BadInput("", path, ": cannot be written: ",
                    error == ENOENT
                        ? "its folder does not exist. Create it, or choose another path."
                        : absl::StrCat(std::strerror(error), ". Choose another path."));
  };
  struct stat facts = {};
  if (stat(path.c_str(), &facts) == 0) {
    if (S_ISDIR(facts.st_mode)) return refuse(EISDIR);
    if (access(path.c_str(), W_OK) != 0) return refuse(errno);
    if (!S_ISREG(facts.st_mode)) return absl::OkStatus();
  } else if (errno != ENOENT) {
    return refuse(errno);
  }
  const TemporaryPath temporary(TargetOf(path).parent_path(), ".tmp");
  if (const int failure = WriteAndClose(CreateNew(temporary.path), "")) return refuse(failure);
  return absl::OkStatus();
}

absl::Status WriteWholeFile(const std::string& path, absl::string_view contents) {
  RETURN_IF_ERROR(CheckWritable(path));
  struct stat facts = {};
  const bool exists = stat(path.c_str(), &facts) == 0;
  int failure = 0;
  if (exists && !S_ISREG(facts.st_mode)) {
    failure = WriteAndClose(open(path.c_str(), O_WRONLY | O_CLOEXEC), contents);
  } else {
    const std::filesystem::path target = TargetOf(path);
    const TemporaryPath temporary(target.parent_path(), ".tmp");
    const int file = CreateNew(temporary.path);
    if (file >= 0 && exists) fchmod(file, facts.st_mode & 0777);
    failure = WriteAndClose(file, contents);
    if (failure == 0 && rename(temporary.path.c_str(), target.c_str()) != 0) failure = errno;
  }
  if (failure == 0) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat(path, ": could not be written: ", std::strerror(failure), "."));
}

}  // namespace goodputsim::scenarios
