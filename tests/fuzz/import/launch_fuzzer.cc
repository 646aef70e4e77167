// Shell scripts, Megatron's flags and patterns, and DeepSpeed files. What is written must be YAML.
#include <cstdint>
#include <string>

#include "scenarios/files/text/node.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/launch_scripts/import.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace scenarios = goodputsim::scenarios;
  const auto text = scenarios::DecodeText(std::string(data, data + size), "fuzz");
  if (!text.ok()) return 0;
  const scenarios::NamedText file = {"fuzz", *text};
  for (const auto& imported :
       {scenarios::ImportLaunch({.script = file}), scenarios::ImportLaunch({.deepspeed = file})}) {
    GOODPUT_CHECK(!imported.ok() || scenarios::ParseYaml(imported->yaml, "written").ok());
  }
  return 0;
}
