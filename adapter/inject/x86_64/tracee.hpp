#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "adapter/inject/deadline.hpp"

namespace dapdbg::inject {

using Registers = user_regs_struct;
using SignalSet = std::uint64_t;  ///< The kernel's form: bit n - 1 is signal n.

/// Everything of a thread that running other code on it can change.
struct ThreadState {
  Registers registers{};
  std::vector<std::byte> xsave;  ///< x87, SSE, AVX and the like, in XSAVE's standard layout.
  SignalSet blocked = 0;
};

/// One thread of another process under ptrace. Signals for it are passed on as they come.
///
/// The kernel ties a tracee to the thread that seized it, and lets go of a running one only when
/// that thread ends. So use this on a thread that ends soon after. Every method throws Error, and
/// all but stop() need the tracee to be stopped.
class Tracee {
 public:
  /// Seizes the thread, which goes on running.
  Tracee(pid_t thread, Deadline deadline);
  Tracee(const Tracee&) = delete;
  Tracee& operator=(const Tracee&) = delete;
  Tracee(Tracee&&) = delete;
  Tracee& operator=(Tracee&&) = delete;
  ~Tracee();

  /// Stops the thread where the kernel handles signals: just before it decides whether to restart
  /// an interrupted system call.
  void stop();

  /// Runs until the next entry to, or exit from, a system call.
  void run_to_system_call();

  [[nodiscard]] Registers registers() const;
  void set_registers(Registers registers) const;
  void set_blocked(SignalSet signals) const;

  [[nodiscard]] ThreadState state() const;
  void set_state(ThreadState state) const;

 private:
  enum class Stop : std::uint8_t { kInterrupt, kSystemCall };

  void run_until(Stop wanted);
  [[nodiscard]] int wait() const;

  pid_t thread_;
  Deadline deadline_;
  bool stopped_ = false;
};

}  // namespace dapdbg::inject
