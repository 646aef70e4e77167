// Reads the shape of a model from a Hugging Face config.json.
//
// An absent key takes its family's default, with a warning. A known family ignores a key that it
// lacks, and refuses one that names another family's layers. An unknown family is read like Llama
// if all its keys have a known meaning, and otherwise refused, as DeepSeek-V4, Kimi Linear, Jamba
// and Falcon-H1 are. The tests hold each family's count of parameters to within 0.1% of the model
// that Transformers builds.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/schema/model.pb.h"

namespace goodputsim::scenarios {

// `path` is the file or its folder. An unknown family is refused unless each of its keys has a
// known meaning. What was assumed or left out goes into the model's `caveats`, which ResolveJob
// turns into warnings.
absl::StatusOr<schema::Model> ReadHuggingFaceConfig(const std::string& path);

// The same for a file's text. Errors start with `source`.
absl::StatusOr<schema::Model> ParseHuggingFaceConfig(absl::string_view text,
                                                     absl::string_view source);

}  // namespace goodputsim::scenarios
