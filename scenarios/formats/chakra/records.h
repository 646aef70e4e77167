// The framing of a Chakra file: records, each a varint length and that many bytes. The whole may be
// gzip, which is expanded piece by piece, so that memory follows one record and not the file.
// zlib is called directly, because protobuf's GzipInputStream takes a cut-off file for a whole one.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming)

namespace goodputsim::scenarios {

class RecordReader {
 public:
  // `bytes` must outlive the reader. `name` stands in messages.
  RecordReader(absl::string_view bytes, std::string name);
  ~RecordReader();

  // Valid until the next call. nullopt at the end.
  absl::StatusOr<std::optional<absl::string_view>> Next();
  // "record 12, at byte 3,456", of the record last asked for.
  std::string Position() const;

 private:
  // Makes `count` bytes available in `window_`, or all that remain.
  absl::Status Fill(size_t count);
  absl::Status Inflate();
  absl::Status SkipPadding();
  void Consume(size_t count);

  std::string name_;
  absl::string_view window_;  // Plain bytes not yet consumed.
  std::unique_ptr<z_stream_s> gzip_;
  std::string buffer_;
  bool exhausted_ = true;  // `window_` holds all that is left.
  int64_t offset_ = 0;
  int64_t record_offset_ = 0;
  int64_t records_ = 0;
};

inline bool IsGzip(absl::string_view bytes) { return absl::StartsWith(bytes, "\x1f\x8b"); }

}  // namespace goodputsim::scenarios
