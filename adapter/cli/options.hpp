#pragma once

#include <exception>
#include <optional>

#include "adapter/cli/subcommands.hpp"
#include "adapter/launch/program.hpp"
#include "adapter/recorder/settings.hpp"
#include "protocol/link/address.hpp"

namespace dapdbg::cli {

struct Options {
  std::optional<link::HostPort> listen;
  std::optional<link::HostPort> connect;
  /// Where PyCharm listens, and which of the program's streams are copied to it.
  std::optional<link::HostPort> pydevd;
  bool pydevd_stdout = false;
  bool pydevd_stderr = false;
  bool stdio = false;
  bool wait_for_client = false;
  bool follow_children = true;
  bool eager_tf_data = false;
  std::string log_file;
  bool log_to_stderr = false;
  std::optional<launch::Program> program;
  /// For `dapdbg.listen()` and `dapdbg.connect()`: the process that will join by itself.
  std::optional<int> caller;
  /// For a recorded caller: the link's address, on which the processes of its job agree.
  std::string link;
  std::optional<recorder::Settings> record;
  /// A job that was started without us.
  std::optional<int> pid;
  /// `dapdbg NAME ARGUMENTS...`, in place of a program.
  const Subcommand* subcommand = nullptr;
  std::vector<std::string> subcommand_arguments;
  /// Flags for the terminal debugger, as clients/terminal/flags.py takes them.
  std::vector<std::string> terminal_flags;

  [[nodiscard]] bool serves_client() const { return stdio || listen || connect || pydevd; }
  [[nodiscard]] bool only_records() const { return record && !serves_client(); }
  [[nodiscard]] bool is_for_terminal() const { return !record && !serves_client(); }
};

/// Thrown when the command line has been dealt with, by printing help, a version or a complaint.
struct Exit : std::exception {
  explicit Exit(int code) : status(code) {}
  int status;
};

Options parse_options(std::vector<std::string> arguments);

}  // namespace dapdbg::cli
