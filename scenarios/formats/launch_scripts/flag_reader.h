// Typed access to a launch's flags, which writes what it learns into a draft. It remembers what was
// asked for, so that the rest can be reported. As in argparse, the last of a repeated flag counts.
//
//   flags.Copy("job.model.layers", {"--num-layers"});
//   if (flags.Has("--swiglu")) draft.SetSwitch("job.model.gated_mlp", true, "--swiglu");
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "scenarios/formats/launch_scripts/draft.h"
#include "scenarios/formats/launch_scripts/launch.h"

namespace goodputsim::scenarios {

class FlagReader {
 public:
  // Spellings of one flag. The first that is present counts.
  using Names = std::initializer_list<absl::string_view>;

  // A flag's value, or why it has none.
  template <typename T>
  struct Reading {
    std::string flag;  // Empty if it is absent.
    std::optional<T> value = {};
    std::string problem = {};

    bool given() const { return !flag.empty(); }
  };

  // Both must outlive the reader.
  FlagReader(const Launch& launch, Draft& draft);

  bool Has(absl::string_view name);
  Reading<std::string> Text(Names names);
  Reading<double> Number(Names names);
  Reading<int64_t> Count(Names names, int64_t least = 1);

  // These note a value that cannot be read as unresolved, and give the fallback for it.
  std::string Word(Names names, const std::string& fallback);  // In lower case.
  int64_t CountOr(Names names, int64_t fallback, int64_t least = 1);

  // Sets the key to the flag's count, or to be filled in if that cannot be read.
  Reading<int64_t> Copy(const std::string& key, Names names);
  // The same, and to be filled in if the flag is absent too.
  std::optional<int64_t> Require(const std::string& key, Names names);

  // Says that the flag, as it was given, changes performance in a way that is not modelled.
  void NotModelled(absl::string_view name, absl::string_view why = "");

  const Launch& launch() const { return launch_; }
  // How many values of launch().flags[index] were read, or nullopt if nobody asked for it.
  std::optional<size_t> ValuesRead(size_t index) const { return values_read_[index]; }

 private:
  const LaunchFlag* Find(Names names, size_t values);
  template <typename T>
  void Report(const Reading<T>& reading) {
    if (reading.given() && !reading.value) draft_.Unresolved(reading.problem);
  }

  const Launch& launch_;
  Draft& draft_;
  std::vector<std::optional<size_t>> values_read_;
};

// "--name value ...", shortened, for a note.
std::string ShowFlag(const LaunchFlag& flag);

}  // namespace goodputsim::scenarios
