#pragma once

#include <string>
#include <vector>

namespace dapdbg::cli {

/// `dapdbg show`, which needs no Python. Returns the exit status, or throws an error for the user.
int show(std::vector<std::string> arguments);

}  // namespace dapdbg::cli
