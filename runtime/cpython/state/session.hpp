#pragma once

#include <string>

#include "protocol/link/messages.hpp"

namespace dapdbg::runtime {
class Connection;
}

/// This process's link to its debug session. Any thread may call these, with or without the GIL.
namespace dapdbg::cpython::session {

/// Null until the process has joined.
runtime::Connection* connection();
/// Returns the earlier one.
runtime::Connection* exchange_connection(runtime::Connection* next);

/// Does nothing without a link.
void send(const link::ToAdapter& message);
/// Tells the user what dapdbg cannot do. Each client is shown each text once, whenever it comes.
void warn(const std::string& text);
/// In a recorded job, a process that `waits` goes on only at `link::MayExit`.
void announce_exit(int status, bool waits);
bool has_client();
/// See `link::Config::is_observed`.
bool is_observed();

}  // namespace dapdbg::cpython::session
