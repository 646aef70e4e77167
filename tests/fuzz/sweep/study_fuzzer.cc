// Study files.
#include <cstdint>
#include <fstream>
#include <string>

#include "scenarios/studies/sweep/study_file.h"
#include "tests/fuzz/own_folder.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(data, data + size);
  if (goodputsim::MayLeaveOwnFolder(text)) return 0;
  std::ofstream("study.yaml", std::ios::binary) << text;
  goodputsim::scenarios::ReadStudyFile("study.yaml").IgnoreError();
  return 0;
}
