#pragma once

#include "adapter/cli/options.hpp"

/// The ways that `dapdbg` runs. Each throws an error for the user if it cannot start.
namespace dapdbg::cli {

/// `--stdio`, or `--listen` with no program: clients bring their own jobs.
void serve_clients(const Options& options);

/// Starts a detached adapter and then becomes the program, which so keeps this pid, its terminal,
/// Ctrl-C and its exit status. For a caller from Python, it prints where to join instead. For
/// `--pid`, it makes that job join and returns.
void run_job(const Options& options);

/// With no port and no `--stdio`: becomes the terminal debugger, or a subcommand.
[[noreturn]] void run_terminal(const Options& options);

}  // namespace dapdbg::cli
