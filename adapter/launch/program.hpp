#pragma once

#include <cstdint>

#include "adapter/os/process.hpp"

namespace dapdbg::launch {

/// A Python program, or a command that starts some, as a user would type it.
struct Program {
  enum class Kind : std::uint8_t { kScript, kModule, kCode, kCommand };

  /// The interpreter and its own arguments. Empty for the one that dapdbg is installed in. A
  /// command has no use for it.
  std::vector<std::string> python;
  Kind kind = Kind::kScript;
  std::string target;
  std::vector<std::string> arguments;
  std::string folder;
  os::Environment environment = os::own_environment();
};

/// The interpreter that dapdbg is installed in.
std::string default_python();
void set_default_python(const std::string& python);
/// The folder of the Python package that this executable belongs to.
std::string package_folder();

/// The command that runs a program with no debugger. Throws if something that it needs is missing.
os::Command plain_command(const Program& program);

/// Makes a command's interpreter, and those that it starts, join the job at `link_address`. Only
/// the environment changes, so the program sees the argv, path and `__main__` that it would anyway.
void add_runtime(os::Command& command, const std::string& link_address);

/// Marks a command's interpreter as the program that the user asked for, which does not run at all
/// if it cannot be debugged.
void mark_root(os::Command& command, bool waits_for_client);

}  // namespace dapdbg::launch
