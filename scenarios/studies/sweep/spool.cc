#include "scenarios/studies/sweep/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <utility>

#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

int OpenNamelessFile() {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  if (error) return -1;
  std::string name = (folder / ".goodputsim-XXXXXX").string();
  const int file = mkostemp(name.data(), O_CLOEXEC);
  if (file >= 0) unlink(name.c_str());
  return file;
}

}  // namespace

Spool::~Spool() {
  if (file_ && *file_ >= 0) close(*file_);
}

void Spool::Put(size_t number, std::string record) {
  constexpr size_t kEntryBytes = 64;
  const std::lock_guard lock(mutex_);
  if (record.size() + kEntryBytes <= room_) {
    room_ -= record.size() + kEntryBytes;
  } else if (const std::optional<uint64_t> start = WriteOut(record)) {
    if (number >= extents_.size()) extents_.resize(number + 1);
    extents_[number] = {*start, record.size()};
    return;
  }
  in_memory_[number] = std::move(record);
}

std::optional<uint64_t> Spool::WriteOut(const std::string& record) {
  if (!file_) file_ = OpenNamelessFile();
  const bool fits_extent = end_ >> 40 == 0 && record.size() >> 24 == 0;
  if (*file_ < 0 || !fits_extent ||
      pwrite(*file_, record.data(), record.size(), static_cast<off_t>(end_)) !=
          std::ssize(record)) {
    return std::nullopt;
  }
  return std::exchange(end_, end_ + record.size());
}

std::string Spool::Get(size_t number) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = in_memory_.find(number); found != in_memory_.end()) return found->second;
  if (!file_ || number >= extents_.size()) return "";
  std::string record(extents_[number].size, '\0');
  const auto start = static_cast<off_t>(extents_[number].start);
  if (pread(*file_, record.data(), record.size(), start) == std::ssize(record)) return record;
  status_ = absl::UnavailableError(
      "a temporary file could not be read back. Set TMPDIR to a folder on another disk.");
  return "";
}

absl::Status Spool::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void SpooledText::Append(absl::string_view text) {
  constexpr size_t kPieceBytes = 1 << 17;
  last_.append(text.data(), text.size());
  if (last_.size() >= kPieceBytes) pieces_.Put(count_++, std::exchange(last_, {}));
}

absl::Status SpooledText::CopyTo(std::ostream& out) const {
  for (size_t i = 0; i < count_; ++i) {
    const std::string piece = pieces_.Get(i);
    RETURN_IF_ERROR(pieces_.status());
    out << piece;
  }
  out << last_;
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
