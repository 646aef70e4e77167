#include "scenarios/formats/chakra/records.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "google/protobuf/io/coded_stream.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/formats/chakra/limits.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "workloads/chakra/graph.h"

namespace goodputsim::scenarios {
namespace {

using workloads::kChakraKey;

constexpr size_t kLongestVarint = 5;
constexpr size_t kInflatedAtOnce = size_t{1} << 18;
constexpr int kGzipWindowBits = 16 + MAX_WBITS;

}  // namespace

RecordReader::RecordReader(absl::string_view bytes, std::string name) : name_(std::move(name)) {
  if (!IsGzip(bytes)) {
    window_ = bytes;
    return;
  }
  gzip_ = std::make_unique<z_stream>();
  gzip_->next_in = reinterpret_cast<const Bytef*>(bytes.data());
  gzip_->avail_in = static_cast<uInt>(bytes.size());
  GOODPUT_CHECK(inflateInit2(gzip_.get(), kGzipWindowBits) == Z_OK);
  exhausted_ = false;
}

RecordReader::~RecordReader() {
  if (gzip_ != nullptr) inflateEnd(gzip_.get());
}

std::string RecordReader::Position() const {
  return absl::StrCat("record ", FormatCount(records_), ", at byte ", FormatCount(record_offset_));
}

absl::Status RecordReader::Inflate() {
  buffer_.erase(0, buffer_.size() - window_.size());
  const size_t kept = buffer_.size();
  buffer_.resize(kept + kInflatedAtOnce);
  gzip_->next_out = reinterpret_cast<Bytef*>(buffer_.data() + kept);
  gzip_->avail_out = kInflatedAtOnce;
  const int result = inflate(gzip_.get(), Z_NO_FLUSH);
  buffer_.erase(buffer_.size() - gzip_->avail_out);
  window_ = buffer_;
  if (result == Z_STREAM_END) {
    // Compressed pieces may follow one another.
    exhausted_ = !IsGzip({reinterpret_cast<const char*>(gzip_->next_in), gzip_->avail_in});
    inflateReset(gzip_.get());
  } else if (result != Z_OK) {
    return BadInput(kChakraKey, name_, ": the gzip data is ",
                    result == Z_BUF_ERROR ? "cut off" : "damaged", " near ", Position(),
                    ". Copy the file again.");
  }
  if (offset_ + static_cast<int64_t>(window_.size()) > kMaxDecompressedBytes) {
    return BadInput(kChakraKey, name_, ": it expands to more than the limit of ",
                    FormatBinaryBytes(kMaxDecompressedBytes), ". Record a single step.");
  }
  return absl::OkStatus();
}

absl::Status RecordReader::Fill(size_t count) {
  while (window_.size() < count && !exhausted_) RETURN_IF_ERROR(Inflate());
  return absl::OkStatus();
}

void RecordReader::Consume(size_t count) {
  window_.remove_prefix(count);
  offset_ += static_cast<int64_t>(count);
}

// Other readers stop at an empty record. Whatever followed would be lost without a word.
absl::Status RecordReader::SkipPadding() {
  constexpr size_t kMostPadding = size_t{1} << 16;
  RETURN_IF_ERROR(Fill(kMostPadding));
  if (window_.size() >= kMostPadding || window_.find_first_not_of('\0') != window_.npos) {
    return BadInput(kChakraKey, name_, ": ", Position(), ", is empty, but the file goes on. It is ",
                    "damaged, or not a Chakra trace.");
  }
  Consume(window_.size());
  return absl::OkStatus();
}

absl::StatusOr<std::optional<absl::string_view>> RecordReader::Next() {
  ++records_;
  record_offset_ = offset_;
  RETURN_IF_ERROR(Fill(kLongestVarint));
  if (window_.empty()) return std::nullopt;
  const size_t most_digits = std::min(window_.size(), kLongestVarint);
  google::protobuf::io::CodedInputStream varint(reinterpret_cast<const uint8_t*>(window_.data()),
                                                static_cast<int>(most_digits));
  uint64_t length = 0;
  const bool whole = varint.ReadVarint64(&length);
  if (whole ? length > kMaxChakraRecordBytes : most_digits == kLongestVarint) {
    return BadInput(kChakraKey, name_, ": ", Position(), ", is longer than the limit of ",
                    FormatBinaryBytes(kMaxChakraRecordBytes),
                    ". The file is damaged, or not a Chakra trace.");
  }
  Consume(varint.CurrentPosition());
  RETURN_IF_ERROR(Fill(length));
  if (!whole || window_.size() < length) {
    return BadInput(kChakraKey, name_, ": the file is cut off in ", Position(), ". Copy it again.");
  }
  // Metadata that sets nothing is an empty first record.
  if (length == 0 && records_ > 1) {
    RETURN_IF_ERROR(SkipPadding());
    return std::nullopt;
  }
  const absl::string_view record = window_.substr(0, length);
  Consume(length);
  return record;
}

}  // namespace goodputsim::scenarios
