#pragma once

#include <string>

namespace dapdbg::launch {

/// Whether `python PATH` is how to run this: a Python file by any name, an archive, or a folder
/// with a `__main__`. An executable and another interpreter's script are not, nor is what does not
/// exist.
bool is_python_program(const std::string& path);

/// Whether this is a `.sh` file with no `#!` line, which Linux leaves to a shell to run.
bool needs_shell(const std::string& path);

}  // namespace dapdbg::launch
