// The keys of a document, for editors and for people.
#pragma once

#include <string>

#include "google/protobuf/descriptor.h"

namespace goodputsim::scenarios {

// JSON Schema (draft 7). It requires no key, as any may come through `extends` or --set.
std::string JsonSchema(const google::protobuf::Descriptor& document);

// Markdown, with one table for each section.
std::string ReferencePage(const google::protobuf::Descriptor& document);

}  // namespace goodputsim::scenarios
