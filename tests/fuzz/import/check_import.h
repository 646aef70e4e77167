// What must hold for any file: the scenario is YAML, and the record counts add up.
#pragma once

#include <cstdint>
#include <string>

#include "scenarios/files/text/node.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/serving_commands/import_serving.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

// `name` and `start` steer the bytes to one reader.
inline void CheckImportOf(const std::string& name, const std::string& start, const uint8_t* data,
                          size_t size) {
  const auto text = DecodeText(std::string(data, data + size), name);
  if (!text.ok()) return;
  const auto imported = ImportTrainingOrServing({.script = {name, start + *text}});
  if (!imported.ok()) return;
  GOODPUT_CHECK(ParseYaml(imported->yaml, "written").ok());
  for (const schema::RecordCounts& counts : imported->records) {
    GOODPUT_CHECK(counts.total() == counts.read() + counts.skipped() + counts.not_understood());
  }
}

}  // namespace goodputsim::scenarios
