// Azure's traces have up to 27 million rows, of which a Table would make a second copy.
#include <charconv>
#include <optional>

#include "absl/strings/strip.h"
#include "scenarios/files/text/timestamp.h"
#include "scenarios/formats/request_traces/request_collector.h"

namespace goodputsim::scenarios {
namespace {

// ",1452"
bool TakeAzureTokens(absl::string_view& text, int32_t& tokens) {
  if (!absl::ConsumePrefix(&text, ",")) return false;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), tokens);
  text.remove_prefix(end - text.data());
  return error == std::errc() && AsTokenCount(tokens).ok();
}

// "2024-05-12 00:00:00.001163+00:00,1452,3\n"
std::optional<RawRequest> TakeAzureRow(absl::string_view& text) {
  const absl::string_view date = text.substr(0, text.find(','));
  if (date.size() < 10 || date[4] != '-' || date[0] != '2') return std::nullopt;
  const absl::StatusOr<Timestamp> time = ParseTimestamp(date);
  if (!time.ok()) return std::nullopt;
  text.remove_prefix(date.size());
  RawRequest request = {.time_us = time->microseconds};
  const bool whole = TakeAzureTokens(text, request.input_tokens) &&
                     TakeAzureTokens(text, request.output_tokens) &&
                     (text.empty() || absl::ConsumePrefix(&text, "\n"));
  return whole ? std::optional(request) : std::nullopt;
}

}  // namespace

bool ReadUntouchedAzureRequests(absl::string_view text, int64_t lines,
                                RequestCollector& collector) {
  if (!absl::ConsumePrefix(&text, "TIMESTAMP,ContextTokens,GeneratedTokens\n")) return false;
  collector.Reserve(lines);
  while (!text.empty()) {
    if (absl::ConsumePrefix(&text, "\n")) continue;
    const std::optional<RawRequest> request = TakeAzureRow(text);
    if (!request) return false;
    collector.Add(*request);
  }
  return true;
}

}  // namespace goodputsim::scenarios
