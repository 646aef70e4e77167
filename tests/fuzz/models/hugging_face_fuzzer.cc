// Hugging Face configs, on to the shape that workloads use.
#include <cstdint>
#include <string>

#include "scenarios/models/hugging_face.h"
#include "scenarios/models/model_shape.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace scenarios = goodputsim::scenarios;
  auto model = scenarios::ParseHuggingFaceConfig(std::string(data, data + size), "fuzz");
  if (model.ok() && scenarios::ResolveModel(*model).ok()) scenarios::TransformerOf(*model);
  return 0;
}
