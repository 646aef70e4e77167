#include "scenarios/files/text/file_source.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <utility>

#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

namespace fs = std::filesystem;

absl::Status TooLarge(const std::string& name, int64_t max_bytes) {
  return BadInput("", name, ": the file is larger than the limit of ",
                  FormatBinaryBytes(static_cast<double>(max_bytes)),
                  " for its kind. Check that it is the right file.");
}

class Disk final : public FileSource {
 public:
  FileKind KindOf(const std::string& path) const override {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (!fs::exists(status)) return FileKind::kMissing;
    if (fs::is_directory(status)) return FileKind::kFolder;
    return fs::is_regular_file(status) ? FileKind::kFile : FileKind::kOther;
  }

  int64_t SizeOf(const std::string& path) const override {
    std::error_code error;
    const auto size = static_cast<int64_t>(fs::file_size(path, error));
    return error ? 0 : size;
  }

  std::vector<std::string> List(const std::string& folder) const override {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end;
         !error && entry != end; entry.increment(error)) {
      names.push_back(entry->path().filename().string());
    }
    return names;
  }

  absl::StatusOr<std::string> Read(const std::string& path, int64_t max_bytes) const override {
    const std::string name = NameOfFile(path);
    const std::unique_ptr<FILE, int (*)(FILE*)> opened(
        path == "-" ? nullptr : std::fopen(path.c_str(), "rbe"), std::fclose);
    FILE* file = path == "-" ? stdin : opened.get();
    if (file == nullptr) {
      return BadInput("", name, ": cannot be read: ", std::strerror(errno), ". Check the path.");
    }
    if (opened && IsFolder(path)) return BadInput("", name, ": is a folder. Name a file in it.");
    const int64_t size = opened ? SizeOf(path) : 0;
    if (size > max_bytes) return TooLarge(name, max_bytes);
    std::string bytes;
    bytes.reserve(size);
    std::array<char, 1 << 16> block;
    while (const size_t count = std::fread(block.data(), 1, block.size(), file)) {
      if (std::cmp_greater(bytes.size() + count, max_bytes)) return TooLarge(name, max_bytes);
      bytes.append(block.data(), count);
    }
    if (std::ferror(file) == 0) return bytes;
    return BadInput("", name, ": cannot be read: ", std::strerror(errno), ".");
  }
};

const FileSource* supplied_files = nullptr;

}  // namespace

const FileSource& Files() {
  static const Disk kDisk;
  return supplied_files != nullptr ? *supplied_files : kDisk;
}

UseFiles::UseFiles(const FileSource& source) : before_(std::exchange(supplied_files, &source)) {}
UseFiles::~UseFiles() { supplied_files = before_; }

}  // namespace goodputsim::scenarios
