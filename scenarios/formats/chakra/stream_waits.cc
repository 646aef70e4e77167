#include "scenarios/formats/chakra/stream_waits.h"

#include <algorithm>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace goodputsim::scenarios {
namespace {

// Keeps reading linear when thousands of tensors share one buffer.
constexpr int kMostUsesSearched = 1024;

struct TensorExtent {
  uint64_t storage = 0;
  uint64_t begin = 0;
  uint64_t end = 0;
};

// What follows the bracket in [id, storage, offset, elements, bytes per element, 'cuda:0'].
std::optional<TensorExtent> ParseTensor(absl::string_view text) {
  std::array<uint64_t, 5> numbers = {};
  for (uint64_t& number : numbers) {
    const size_t comma = text.find(',');
    if (comma == text.npos || !absl::SimpleAtoi(text.substr(0, comma), &number)) return {};
    text.remove_prefix(comma + 1);
  }
  // A list of sizes or strides has no device.
  const size_t device = text.find_first_not_of(' ');
  if (device == text.npos || (text[device] != '\'' && text[device] != '"')) return {};
  const auto [id, storage, offset, elements, width] = numbers;
  if (elements == 0) return {};
  return TensorExtent{storage, offset * width, (offset + elements) * width};
}

}  // namespace

std::vector<int32_t> StreamWaits::Add(int32_t index, const workloads::ChakraNode& node,
                                      const std::array<absl::string_view, 2>& arguments) {
  std::vector<int32_t> waits;
  const bool kernel = node.kind == workloads::ChakraNode::Kind::kDevice;
  if (!kernel && node.kind != workloads::ChakraNode::Kind::kCollective) return waits;
  for (const absl::string_view list : arguments) {
    for (const absl::string_view item : absl::StrSplit(list, '[')) {
      const std::optional<TensorExtent> tensor = ParseTensor(item);
      if (!tensor) continue;
      Uses& uses = by_storage_[tensor->storage];
      (kernel ? uses.kernels : uses.collectives).push_back({tensor->begin, tensor->end, index});
      const std::vector<Use>& others = kernel ? uses.collectives : uses.kernels;
      const auto oldest =
          others.rbegin() + std::min<int64_t>(std::ssize(others), kMostUsesSearched);
      const auto last = std::find_if(others.rbegin(), oldest, [&](const Use& use) {
        return use.begin < tensor->end && tensor->begin < use.end;
      });
      if (last != oldest) waits.push_back(last->node);
    }
  }
  std::ranges::sort(waits);
  waits.erase(std::unique(waits.begin(), waits.end()), waits.end());
  if (!kernel) return waits;
  const bool waits_itself = !waits.empty();
  if (const auto ahead = last_waiter_.find(node.lane); ahead != last_waiter_.end()) {
    waits.push_back(ahead->second);
  }
  if (waits_itself) last_waiter_[node.lane] = index;
  return waits;
}

}  // namespace goodputsim::scenarios
