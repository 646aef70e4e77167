// Encodings and tables.
#include <cstdint>
#include <string>

#include "scenarios/files/text/table.h"
#include "scenarios/files/text/text_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace scenarios = goodputsim::scenarios;
  const auto text = scenarios::DecodeText(std::string(data, data + size), "fuzz");
  if (!text.ok()) return 0;
  const auto table = scenarios::Table::Parse(*text, "fuzz", {"time", "node"});
  if (!table.ok()) return 0;
  table->RefuseUnknownColumns({"time", "node"}).IgnoreError();
  for (size_t row = 0; row < table->rows(); ++row) {
    for (size_t column = 0; column < table->columns().size(); ++column) {
      table->Number(row, column).IgnoreError();
      table->Time(row, column).IgnoreError();
    }
  }
  return 0;
}
