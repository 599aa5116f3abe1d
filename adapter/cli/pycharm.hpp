#pragma once

#include "adapter/cli/options.hpp"

namespace dapdbg::cli {

/// Connects to PyCharm, and starts a detached adapter for it. Returns the address of its link.
std::string start_pycharm_adapter(const Options& options);

}  // namespace dapdbg::cli
