// The parts of ToNode (serialize.h), for a writer that does not build the whole tree.
#pragma once

#include "absl/container/inlined_vector.h"
#include "google/protobuf/message.h"
#include "scenarios/files/text/node.h"

namespace goodputsim::scenarios {

// A google.protobuf.Value or the like, which is written as the one field that it holds.
bool IsFreeForm(const google::protobuf::Descriptor& type);

absl::InlinedVector<const google::protobuf::FieldDescriptor*, 32> WrittenFields(
    const google::protobuf::Message& message);

Node FieldNode(const google::protobuf::Message& message,
               const google::protobuf::FieldDescriptor* field);

}  // namespace goodputsim::scenarios
