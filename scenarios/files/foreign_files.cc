#include "scenarios/files/foreign_files.h"

#include <algorithm>
#include <filesystem>

#include "scenarios/files/keys.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/node.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/hugging_face/hugging_face.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

bool IsForeignFile(const std::string& path, const google::protobuf::Message& section) {
  if (section.GetDescriptor() != schema::Model::descriptor()) return false;
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return true;
  const absl::StatusOr<std::string> text = ReadTextFile(path, kMaxDocumentBytes);
  const absl::StatusOr<Node> json = ParseJson(text.value_or(""), path, kMaxDocumentValues);
  if (!json.ok()) return std::filesystem::path(path).extension() == ".json";
  // A model map of ours, saved as JSON, consists mostly of our keys.
  const auto ours = std::ranges::count_if(json->children, [&](const Node& member) {
    return member.key == "extends" || FindField(*section.GetDescriptor(), member.key) != nullptr;
  });
  return json->Find("model_type") != nullptr ||
         2 * static_cast<size_t>(ours) <= json->children.size();
}

absl::Status ReadForeignFile(const std::string& path, google::protobuf::Message& section) {
  ASSIGN_OR_RETURN(const schema::Model model, ReadHuggingFaceConfig(path));
  section.CopyFrom(model);
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
