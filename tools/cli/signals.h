#pragma once

namespace goodputsim::tools {

// Lets Ctrl-C and its kin end the process only after its unfinished output is removed, and turns
// a file-size limit into an error of the write. Call it before any thread starts.
void CleanUpOnSignals();

// While one exists, the first Ctrl-C does not end the process, so that the work can end early with
// what it has. A second one does.
class InterruptCatcher {
 public:
  InterruptCatcher();
  ~InterruptCatcher();
  InterruptCatcher(const InterruptCatcher&) = delete;
  InterruptCatcher& operator=(const InterruptCatcher&) = delete;

  // From any thread.
  bool caught() const;
};

}  // namespace goodputsim::tools
