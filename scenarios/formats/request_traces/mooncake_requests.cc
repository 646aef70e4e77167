// Mooncake's JSON lines, in which hash_ids name each 512 tokens of a prompt:
//
//   {"timestamp": 3000, "input_length": 700, "output_length": 52, "hash_ids": [0, 17]}
#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/node.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/failure_traces/trace_builder.h"
#include "scenarios/formats/request_traces/request_collector.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

class MooncakeReader {
 public:
  explicit MooncakeReader(RequestCollector& collector) : collector_(collector) {}

  absl::Status ReadLine(absl::string_view text, int line) {
    line_ = line;
    const absl::StatusOr<Node> record = ParseJson(text, "");
    if (record.ok()) return Read(*record, line);
    return Error(absl::StripPrefix(record.status().message(), ":1: "),
                 " Each request is on a line of its own.");
  }

  absl::Status Read(const Node& record, int line) {
    line_ = line;
    RawRequest request;
    ASSIGN_OR_RETURN(request.time_us, TimeMicroseconds(record));
    ASSIGN_OR_RETURN(request.input_tokens, Tokens(record, "input_length"));
    ASSIGN_OR_RETURN(request.output_tokens, Tokens(record, "output_length"));
    RETURN_IF_ERROR(ReadPieces(record.Find("hash_ids"), request.input_tokens));
    request.pieces = pieces_;
    if (const Node* model = record.Find("model"); model != nullptr && model->is_scalar()) {
      request.model = model->text;
    }
    collector_.Add(request);
    for (const Node& member : record.children) {
      const auto known = {"timestamp", "input_length", "output_length", "hash_ids", "model"};
      const auto is_it = [&](const char* key) { return absl::EqualsIgnoreCase(key, member.key); };
      if (std::ranges::none_of(known, is_it)) unread_.insert(member.key);
    }
    return absl::OkStatus();
  }

  std::vector<std::string> UnreadKeys() const { return {unread_.begin(), unread_.end()}; }

 private:
  absl::Status Error(const auto&... message) const {
    return BadInput("", collector_.name(), ":", line_, ": ", message...);
  }

  absl::StatusOr<absl::string_view> Scalar(const Node& record, absl::string_view key) const {
    const Node* value = record.Find(key);
    if (value != nullptr && value->is_scalar()) return absl::string_view(value->text);
    return Error(key, " is missing, or is no number. Write a request as ",
                 R"({"timestamp": 3000, "input_length": 700, "output_length": 52}.)");
  }

  absl::StatusOr<int64_t> TimeMicroseconds(const Node& record) const {
    ASSIGN_OR_RETURN(const absl::string_view text, Scalar(record, "timestamp"));
    const absl::StatusOr<double> time_us = ParseNumber(text, DecimalMark::kUnknown, 3);
    if (time_us.ok() && *time_us >= 0 && *time_us <= kLongestTraceSeconds * 1e6) {
      return std::llround(*time_us);
    }
    return Error("timestamp: ", Excerpt(text), " is no time. Give milliseconds, from 0 up to 100 ",
                 "years.");
  }

  absl::StatusOr<int32_t> Tokens(const Node& record, absl::string_view key) const {
    ASSIGN_OR_RETURN(const absl::string_view text, Scalar(record, key));
    const absl::StatusOr<int64_t> count = ParseInteger(text);
    absl::StatusOr<int32_t> tokens = count.ok() ? AsTokenCount(*count) : count.status();
    if (!tokens.ok()) return Error(key, ": ", tokens.status().message());
    return tokens;
  }

  absl::Status ReadPieces(const Node* ids, int32_t input_tokens) {
    pieces_.clear();
    if (ids == nullptr || ids->is_null()) return absl::OkStatus();
    if (!ids->is_list() || !std::ranges::all_of(ids->children, &Node::is_scalar)) {
      return Error("hash_ids is no list of ids. Write one such as [0, 17].");
    }
    const int64_t given = std::ssize(ids->children);
    if (given == 0) return absl::OkStatus();
    const int64_t needed = (input_tokens + sim::kPieceTokens - 1) / sim::kPieceTokens;
    if (given != needed && given != input_tokens / sim::kPieceTokens) {
      return Error("hash_ids: ", FormatCount(input_tokens), " tokens need ", FormatCount(needed),
                   ", but the list has ", FormatCount(given), ". Give one id for each ",
                   sim::kPieceTokens, " tokens, or remove hash_ids.");
    }
    for (const Node& id : ids->children) {
      const int32_t before = pieces_.empty() ? -1 : pieces_.back();
      const auto [entry, is_new] = numbers_.try_emplace(std::pair(before, id.text), next_number_);
      if (is_new) ++next_number_;
      pieces_.push_back(entry->second);
    }
    // A last, partial piece without an id is shared with no other prompt.
    if (given < needed) pieces_.push_back(next_number_++);
    return absl::OkStatus();
  }

  RequestCollector& collector_;
  int line_ = 0;
  std::vector<int32_t> pieces_;
  // By the number of the piece before and the id, since KV depends on all earlier tokens.
  absl::flat_hash_map<std::pair<int32_t, std::string>, int32_t> numbers_;
  int32_t next_number_ = 0;
  std::set<std::string> unread_;
};

}  // namespace

absl::Status ReadMooncakeRequests(absl::string_view text, RequestCollector& collector) {
  MooncakeReader reader(collector);
  if (absl::StartsWith(Trim(text), "[")) {
    ASSIGN_OR_RETURN(const Node list, ParseJson(text, collector.name()));
    for (const Node& record : list.children) RETURN_IF_ERROR(reader.Read(record, record.line));
  } else {
    int line = 0;
    for (const absl::string_view record : absl::StrSplit(text, '\n')) {
      ++line;
      if (IsCommentLine(Trim(record))) {
        collector.PassOver("comments", 1);
      } else if (!Trim(record).empty()) {
        RETURN_IF_ERROR(reader.ReadLine(record, line));
      }
    }
  }
  collector.WarnOfUnread("keys", reader.UnreadKeys());
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
