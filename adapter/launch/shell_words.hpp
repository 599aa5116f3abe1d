#pragma once

#include "adapter/os/process.hpp"

namespace dapdbg::launch {

/// The arguments that bash makes of `text` in this folder and environment: with its quotes,
/// variables, braces, globs and `$(commands)`. Blocks, for a few seconds at most.
/// Throws if `text` is more than arguments, as with a pipe or a redirection.
std::vector<std::string> expand_shell_words(const std::string& text, const std::string& folder,
                                            const os::Environment& environment);

}  // namespace dapdbg::launch
