#include "scenarios/formats/request_traces/request_collector.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kLongestLoadSeconds = 1e9;  // As for load.duration.
constexpr size_t kMostNamesListed = 8;

std::string ListSome(const std::vector<std::string>& names) {
  std::vector<std::string> shown;
  for (const std::string& name : absl::MakeConstSpan(names).subspan(0, kMostNamesListed)) {
    shown.push_back(Excerpt(name));
  }
  return absl::StrCat(absl::StrJoin(shown, ", "), shown.size() < names.size() ? " and more" : "");
}

}  // namespace

absl::StatusOr<int32_t> AsTokenCount(int64_t count) {
  if (count >= 0 && count <= sim::kMostRequestTokens) return static_cast<int32_t>(count);
  return BadInput("", count, " is out of range. Give 0 to ", FormatCount(sim::kMostRequestTokens),
                  " tokens.");
}

bool RequestCollector::Selects(absl::string_view model) {
  if (model.empty()) return !load_->has_trace_model();
  if (const auto known = models_.find(model); known != models_.end()) return known->second;
  const bool selected =
      !load_->has_trace_model() || NormaliseName(model) == NormaliseName(load_->trace_model());
  models_.emplace(model, selected);
  return selected;
}

void RequestCollector::Add(const RawRequest& request) {
  if (!Selects(request.model)) return counter_.Skip("of other models");
  if (request.output_tokens == 0) return counter_.Skip("failed, with no output");
  if (request.input_tokens == 0) return counter_.Skip("without a prompt");
  std::vector<int32_t>& pieces = file_.trace.pieces;
  file_.trace.requests.push_back({.arrival_s = static_cast<double>(request.time_us),
                                  .input_tokens = request.input_tokens,
                                  .output_tokens = request.output_tokens,
                                  .first_piece = static_cast<uint32_t>(pieces.size()),
                                  .piece_count = static_cast<uint32_t>(request.pieces.size())});
  if (request.pieces.empty()) return;
  pieces.insert(pieces.end(), request.pieces.begin(), request.pieces.end());
}

void RequestCollector::WarnOfUnread(absl::string_view kind, const std::vector<std::string>& names) {
  if (names.empty()) return;
  warnings().push_back(
      absl::StrCat(name(), ": these ", kind, " are not read: ", ListSome(names), "."));
}

absl::Status RequestCollector::CheckModels() {
  std::map<std::string, std::string> distinct;
  for (const auto& [model, selected] : models_) {
    if (selected && load_->has_trace_model()) return absl::OkStatus();
    distinct.emplace(NormaliseName(model), model);
  }
  std::vector<std::string> models;
  for (const auto& [normalised, model] : distinct) models.push_back(model);
  if (load_->has_trace_model()) {
    if (models.empty()) {
      return BadInput("serving.load.trace_model", name(), " names no models. Remove the key.");
    }
    return BadInput("serving.load.trace_model", name(), " has no request for ",
                    Excerpt(load_->trace_model()), ". Use one of: ", ListSome(models), ".");
  }
  if (models.size() > 1) {
    warnings().push_back(absl::StrCat(name(), " mixes requests for ", ListSome(models),
                                      ", and all go to the one model. To take only those of one, ",
                                      "set serving.load.trace_model."));
  }
  return absl::OkStatus();
}

void RequestCollector::CountFromFirstArrival() {
  std::vector<sim::RecordedRequest>& requests = file_.trace.requests;
  if (!std::ranges::is_sorted(requests, {}, &sim::RecordedRequest::arrival_s)) {
    std::ranges::stable_sort(requests, {}, &sim::RecordedRequest::arrival_s);
  }
  const double first_us = requests.front().arrival_s;
  const double speedup = load_->has_speedup() ? load_->speedup() : 1;
  for (sim::RecordedRequest& request : requests) {
    request.arrival_s = (request.arrival_s - first_us) / 1e6 / speedup;
  }
}

void RequestCollector::CutToLength() {
  std::vector<sim::RecordedRequest>& requests = file_.trace.requests;
  const auto keep = [&](int64_t count, absl::string_view reason) {
    counter_.Skip(reason, std::ssize(requests) - count);
    requests.resize(count);
    requests.shrink_to_fit();
  };
  if (load_->requests() > std::ssize(requests)) {
    warnings().push_back(absl::StrCat("serving.load.requests is ", FormatCount(load_->requests()),
                                      ", but ", name(), " has only ",
                                      FormatCount(std::ssize(requests)), "."));
  } else if (load_->requests() > 0) {
    keep(load_->requests(), "beyond load.requests");
  }
  if (load_->duration() <= 0) return;
  // A trace of an hour ends a little before the hour does.
  if (const double last_s = requests.back().arrival_s; last_s < 0.99 * load_->duration()) {
    warnings().push_back(absl::StrCat("serving.load.duration is ", FormatSeconds(load_->duration()),
                                      ", but the last request of ", name(), " arrives after ",
                                      FormatSeconds(last_s), "."));
  }
  const auto late =
      std::ranges::lower_bound(requests, load_->duration(), {}, &sim::RecordedRequest::arrival_s);
  keep(late - requests.begin(), "beyond load.duration");
}

absl::StatusOr<RequestTraceFile> RequestCollector::Finish() && {
  const std::vector<sim::RecordedRequest>& requests = file_.trace.requests;
  RETURN_IF_ERROR(CheckModels());
  if (requests.empty()) {
    return BadInput("", name(), ": there is no request to replay. ",
                    DescribeRecords(counter_.counts()),
                    " Give at least one with both input and output tokens.");
  }
  CountFromFirstArrival();
  CutToLength();
  if (std::ssize(requests) > sim::kMostRequests) {
    return BadInput("", name(), ": the file has more than ", FormatCount(sim::kMostRequests),
                    " requests. Set serving.load.requests.");
  }
  if (requests.back().arrival_s > kLongestLoadSeconds) {
    return BadInput("", name(), ": the requests would arrive over ",
                    FormatSeconds(requests.back().arrival_s), ", and the limit is ",
                    FormatSeconds(kLongestLoadSeconds),
                    ". Check the earliest and the latest time, and serving.load.speedup.");
  }
  counter_.Read(std::ssize(requests));
  file_.counts = counter_.counts();
  return std::move(file_);
}

}  // namespace goodputsim::scenarios
