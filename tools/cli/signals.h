#pragma once

namespace goodputsim::tools {

// Lets Ctrl-C and its kin end the process only after its unfinished output is removed, and turns
// a file-size limit into an error of the write. Call it before any thread starts.
void CleanUpOnSignals();

}  // namespace goodputsim::tools
