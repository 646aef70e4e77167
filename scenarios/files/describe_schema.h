// The keys of a document, for editors and for people.
#pragma once

#include <cstdint>
#include <string>

#include "google/protobuf/descriptor.h"

namespace goodputsim::scenarios {

// A program that edits scenarios needs x-shorthand and x-alternatives, which strict validators
// refuse.
enum class SchemaKeywords : uint8_t { kStandard, kExtended };

// JSON Schema (draft 7). It requires no key, as any may come through `extends` or --set.
std::string JsonSchema(const google::protobuf::Descriptor& document,
                       SchemaKeywords keywords = SchemaKeywords::kStandard);

// Markdown, with one table for each section.
std::string ReferencePage(const google::protobuf::Descriptor& document);

}  // namespace goodputsim::scenarios
