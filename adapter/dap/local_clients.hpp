#pragma once

#include "adapter/link/hub.hpp"

namespace dapdbg::dap {

/// Lets DAP clients of this user in by the job's link, since a job that was launched has no port.
void accept_local_clients(os::Loop& loop, link::Hub& hub);

}  // namespace dapdbg::dap
