// Hugging Face configs, on to the shape that workloads use.
#include <cstdint>
#include <string>

#include "scenarios/files/model_shape.h"
#include "scenarios/formats/hugging_face/hugging_face.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace scenarios = goodputsim::scenarios;
  auto model = scenarios::ParseHuggingFaceConfig(std::string(data, data + size), "fuzz");
  if (model.ok() && scenarios::ResolveModel(*model).ok()) scenarios::TransformerOf(*model);
  return 0;
}
