#pragma once

#include <chrono>
#include <csignal>
#include <string>

#include "runtime/native/registers.hpp"

/// Handlers that have a crash reported, and then pass its signal on to what they replaced, with the
/// registers and `siginfo_t` that it came with. Any thread may call these.
namespace dapdbg::native::fatal_signals {

struct Crash {
  const siginfo_t& info;
  Registers registers;
};

/// Runs on the thread that crashed, on a fresh stack and the emergency heap, once in a process's
/// life. It is cut short if it faults, or runs out of the time that `allow` has given it.
using Reporter = void (*)(const Crash& crash);

/// Installs the handlers, or again where the program has put others in their place. A handler that
/// may deal with its signal and go on, as a JVM's does, is left alone. `interpreter` is an address
/// in the library that has faulthandler.
///
/// Returns the file whose handler keeps ours from SIGSEGV, once for each such handler.
std::string watch(Reporter reporter, Address interpreter);
/// After handlers that are known to end the process have been installed.
void watch_again();
void unwatch();

/// Lets the handlers run when the calling thread's own stack has overflowed.
void add_signal_stack();

/// Whether a thread of this process has crashed.
bool has_crashed();
/// For the reporter: how long it has from now on.
void allow(std::chrono::seconds time);

}  // namespace dapdbg::native::fatal_signals
