// The waits between kernels and collectives that a converted PyTorch trace leaves out.
//
// PyTorch orders its streams with CUDA events, which the converter drops. Taken as it stands, the
// optimizer would not wait for the gradients' all-reduce, and a slow network would look free. The
// nodes still list their tensors, in the order in which they were issued. So a collective waits for
// the last kernel that touched its memory, a kernel waits for the last collective that did, and a
// kernel that waits holds up the rest of its stream.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "workloads/chakra/graph.h"

namespace goodputsim::scenarios {

class StreamWaits {
 public:
  // Takes nodes in the file's order, each with its printed lists of inputs and outputs. Returns the
  // indices of the earlier nodes that this one waits for.
  std::vector<int32_t> Add(int32_t index, const workloads::ChakraNode& node,
                           const std::array<absl::string_view, 2>& arguments);

 private:
  struct Use {
    uint64_t begin = 0;  // In bytes, within a storage.
    uint64_t end = 0;
    int32_t node = 0;
  };
  struct Uses {
    std::vector<Use> kernels;
    std::vector<Use> collectives;
  };

  absl::flat_hash_map<uint64_t, Uses> by_storage_;
  absl::flat_hash_map<int64_t, int32_t> last_waiter_;  // By stream.
};

}  // namespace goodputsim::scenarios
