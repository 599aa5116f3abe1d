#pragma once

#include "adapter/dap/handlers.hpp"

/// Requests that go to every process of the job at once.
namespace dapdbg::dap {

/// `dapdbg/stacks`, `dapdbg/gil` and `dapdbg/evaluateAll`. The first two only look, so they need no
/// `attach`, and work beside an editor.
Handlers survey_handlers();

/// Handles `%all EXPRESSION` and `%continue`. False if the `evaluate` request is no such command.
bool run_console_command(Session& session, const Request& request);

/// What threads wait for, such as "awaits batch 2 from worker 0, which is on sample 5".
using Waits = std::map<core::Place, std::string>;
void find_waits(Session& session, std::function<void(const Waits&)> done);

/// Lets DAP clients of this user in by the job's link, since a job that was launched has no port.
void accept_local_clients(os::Loop& loop, link::Hub& hub);

}  // namespace dapdbg::dap
