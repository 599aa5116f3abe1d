#pragma once

#include <string>
#include <vector>

namespace dapdbg::cli {

/// `dapdbg NAME ARGUMENTS...` calls `main(arguments: list[str]) -> int` in a Python module.
struct Subcommand {
  const char* name;
  const char* module;
  const char* help;
  /// In place of `module`, for one that the adapter carries out itself.
  int (*run)(std::vector<std::string> arguments) = nullptr;
};

/// Null if there is none, or if a script in the current folder has the name and takes precedence.
const Subcommand* find_subcommand(const std::string& name);

/// For `dapdbg --help`.
std::string describe_subcommands();

}  // namespace dapdbg::cli
