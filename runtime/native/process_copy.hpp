#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <string_view>

namespace dapdbg::native {

/// Runs a function in a forked copy of this process, where a fault or a deadlock harms nobody, and
/// whose memory is given back afterwards. The program cannot tell: no fork hook runs, no `SIGCHLD`
/// comes, and `wait` does not see the child. The copy has only the calling thread, so a lock that
/// another thread had stays locked. It allocates from the emergency heap.
class ProcessCopy {
 public:
  /// Allocates nothing.
  template <typename Work>
  ProcessCopy(std::chrono::seconds limit, Work work) {
    if (!fork(limit)) return;
    work(*this);
    leave();
  }
  ~ProcessCopy();
  ProcessCopy(const ProcessCopy&) = delete;
  ProcessCopy& operator=(const ProcessCopy&) = delete;

  /// In the copy: sets the result. Until it is called again, this one stands if the copy dies.
  void publish(std::string_view result);

  /// Waits for the copy to end, and returns what it last published.
  std::string_view result();
  /// After `result`: why the function did not run to its end, or nothing.
  [[nodiscard]] std::string failure() const;

 private:
  struct Shared;
  /// True in the copy.
  bool fork(std::chrono::seconds limit);
  /// Not `[[noreturn]]`, for which ASan would look for a stack that it has never been told of.
  static void leave();

  Shared* shared_ = nullptr;
  pid_t child_ = -1;
  int error_ = 0;
  int status_ = 0;
};

/// In a copy only: calls `work(argument)`, and returns false if that faults or aborts.
bool survives(void (*work)(void*), void* argument);

}  // namespace dapdbg::native
