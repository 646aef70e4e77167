// The model families whose configs are understood, with the defaults of each family's config class
// in the transformers library. A new family is one line in families.cc, and a function if its keys
// are unusual.
#pragma once

#include <cstdint>
#include <span>

#include "absl/strings/string_view.h"
#include "scenarios/formats/hugging_face/config_reader.h"
#include "scenarios/schema/model.pb.h"

namespace goodputsim::scenarios {

struct Family {
  absl::string_view model_type;
  bool gated_mlp = true;
  bool tied_embeddings = false;  // Where the config does not say.
  bool bias = false;
  int64_t vocab = 0;  // Where the config does not say; 0 if it must.
  // Reads what the keys that all families share do not cover.
  void (*read_more)(ConfigReader& config, schema::Model& model) = nullptr;
};

std::span<const Family> Families();

}  // namespace goodputsim::scenarios
