// Loads YAML or JSON into any message whose fields carry the options of options.proto.
//
//   ASSIGN_OR_RETURN(auto base, Document<schema::Scenario>::FromFile("design.yaml"));
//   ASSIGN_OR_RETURN(auto point, base.With({{"cluster.nodes", "512"}}));
//   Status failure = point.places.Locate(Simulate(point.value).status());
//
// A Document holds what was written, with presets and `extends` merged in and no defaults yet.
// With() copies it, applies the settings and fills in defaults. It does not parse the file again
// and may be called from many threads. Every error is located already.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"
#include "scenarios/files/places.h"
#include "scenarios/files/text/node.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

// One `--set PATH=VALUE`.
struct Setting {
  std::string path;             // "failures.sources[0].mttf"; "sources.0" and "sources.gpu" too.
  std::string value;            // YAML. "null" unsets the key.
  std::string place = "--set";  // Stands in messages.
  std::string folder = "";      // Where relative paths start. Empty: the working directory.
};

absl::StatusOr<Setting> ParseSetting(absl::string_view path_equals_value);

template <typename T>
struct Loaded {
  T value;
  Places places;
};

// The steps of Document, for any message. `source` is a file, "-" or the name of an example.
absl::Status MergeFile(const std::string& source, google::protobuf::Message& into, Places& places);
absl::Status MergeText(absl::string_view text, const std::string& name, const std::string& folder,
                       google::protobuf::Message& into, Places& places);
absl::Status MergeSetting(const Setting& setting, google::protobuf::Message& into, Places& places);
// Fills in defaults and checks for required keys.
absl::Status Complete(google::protobuf::Message& message, const Places& places);

template <typename T>
class Document {
 public:
  static absl::StatusOr<Document> FromFile(const std::string& source) {
    Document document;
    RETURN_IF_ERROR(MergeFile(source, document.written_.value, document.written_.places));
    return document;
  }

  static absl::StatusOr<Document> FromText(absl::string_view text,
                                           const std::string& name = "scenario",
                                           const std::string& folder = "") {
    Document document;
    RETURN_IF_ERROR(
        MergeText(text, name, folder, document.written_.value, document.written_.places));
    return document;
  }

  // From a message built in code or read back from a result.
  static Document FromMessage(const T& message, const std::string& name = "scenario") {
    Document document;
    document.written_.value = message;
    document.written_.places.Set("", name);
    return document;
  }

  // Makes the settings part of what was written.
  absl::Status Apply(const std::vector<Setting>& settings) {
    for (const Setting& setting : settings) {
      RETURN_IF_ERROR(MergeSetting(setting, written_.value, written_.places));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Loaded<T>> With(const std::vector<Setting>& settings = {}) const {
    Document copy = *this;
    RETURN_IF_ERROR(copy.Apply(settings));
    RETURN_IF_ERROR(Complete(copy.written_.value, copy.written_.places));
    return std::move(copy.written_);
  }

  const T& written() const { return written_.value; }
  const Places& places() const { return written_.places; }

 private:
  Loaded<T> written_;
};

}  // namespace goodputsim::scenarios
