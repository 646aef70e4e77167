// Shell scripts, Megatron's flags and patterns, and DeepSpeed files. What is written must be YAML.
#include <cstdint>
#include <string>

#include "scenarios/import/import.h"
#include "scenarios/text/node.h"
#include "scenarios/text/text_file.h"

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
