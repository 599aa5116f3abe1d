#pragma once

#include "runtime/cpython/capi/python.hpp"

#include "protocol/link/messages.hpp"

/// Joining a debug session, and staying in it across a fork. Every function needs the GIL.
namespace dapdbg::cpython::membership {

/// Connects, and waits for the breakpoints. `on_config` is called with each config, as a dict,
/// once the hooks follow it. Returns why it failed, or nothing.
std::string join(const std::string& address, link::Hello hello, Ref on_config);

/// Blocks until a client has set its breakpoints, or the link is down. With `is_entry`, the program
/// has not begun, and stops at its first line if the client asks. False if a signal handler raised.
bool wait_for_client(bool is_entry);
/// Ends the calls of `wait_for_client` that are under way.
void cancel_waits();

/// Keeps the parent's breakpoints, and joins on a link of its own without waiting, if asked.
void after_fork_in_child(bool follow_parent);

/// Before the interpreter is finalized: removes the hooks. The link stays, for the exit status.
void finish();

}  // namespace dapdbg::cpython::membership
