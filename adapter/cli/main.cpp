#include <iostream>

#include "adapter/cli/modes.hpp"
#include "adapter/launch/command.hpp"
#include "adapter/os/log.hpp"

int main(int argc, char** argv) {
  using namespace dapdbg;
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    launch::run_announced(arguments);
    const cli::Options options = cli::parse_options(arguments);
    if (!options.log_file.empty()) log::to_file(options.log_file);
    if (options.log_to_stderr) log::to_stderr();
    if (options.subcommand != nullptr && options.subcommand->run != nullptr) {
      return options.subcommand->run(options.subcommand_arguments);
    }
    if (options.is_for_terminal()) cli::run_terminal(options);
    if (options.program || options.caller || options.pid) {
      cli::run_job(options);
    } else {
      cli::serve_clients(options);
    }
    return 0;
  } catch (const cli::Exit& exit) {
    return exit.status;
  } catch (const std::exception& error) {
    std::cerr << "dapdbg: " << error.what() << "\n";
    return 1;
  }
}
