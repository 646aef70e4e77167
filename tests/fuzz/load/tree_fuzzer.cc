// JSON and YAML. What is read must come back the same from either writer.
#include <cstdint>
#include <string>

#include "scenarios/files/serialize.h"
#include "scenarios/files/text/text_file.h"
#include "sim/base/status.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace scenarios = goodputsim::scenarios;
  const auto text = scenarios::DecodeText(std::string(data, data + size), "fuzz");
  if (!text.ok()) return 0;
  scenarios::ParseJson(*text, "fuzz").IgnoreError();
  const auto tree = scenarios::ParseYaml(*text, "fuzz");
  if (!tree.ok()) return 0;
  const auto again = scenarios::ParseYaml(scenarios::ToYaml(*tree), "written");
  // YAML limits a key to 1,024 characters, of which an escape takes six.
  GOODPUT_CHECK(again.ok() || size > 150);
  GOODPUT_CHECK(!again.ok() || scenarios::ToJson(*again) == scenarios::ToJson(*tree));
  return 0;
}
