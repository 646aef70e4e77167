// Holds back Ctrl-C and its kin, so that they leave no temporary file behind.
#pragma once

namespace goodputsim::scenarios {

// Any thread may receive a signal, so the pause is for the whole process. A signal that arrives
// meanwhile takes effect when the last pause ends, and no new one begins before that. Pauses do not
// nest within a thread.
class SignalPause {
 public:
  SignalPause();
  SignalPause(const SignalPause&) = delete;
  SignalPause& operator=(const SignalPause&) = delete;
  ~SignalPause();
};

}  // namespace goodputsim::scenarios
