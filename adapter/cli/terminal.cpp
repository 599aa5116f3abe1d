#include "adapter/cli/modes.hpp"
#include "adapter/os/process.hpp"

namespace dapdbg::cli {
namespace {

using Words = std::vector<std::string>;

/// Takes the package's folder, a module, and the arguments of its `main`. The package is this
/// executable's own, and the current folder is not searched.
constexpr const char* kRunModule = R"(import sys
package, module, *arguments = sys.argv[1:]
sys.path[:] = [package.rpartition("/")[0], *filter(None, sys.path)]
import dapdbg
del sys.path[0]
sys.exit(__import__(module, fromlist=["main"]).main(arguments)))";

[[noreturn]] void become_module(const std::string& module, Words arguments) {
  arguments.insert(arguments.begin(), {launch::package_folder(), module});
  launch::Program program{.python = {launch::default_python()},
                          .kind = launch::Program::Kind::kCode,
                          .target = kRunModule,
                          .arguments = std::move(arguments)};
  // The terminal needs only the standard library, and nothing on PYTHONPATH may stand in for that.
  if (module.starts_with("dapdbg.terminal."))
    program.python.insert(program.python.end(), {"-I", "-S"});
  os::become(launch::plain_command(program));
}

const char* attribute_for(launch::Program::Kind kind) {
  using enum launch::Program::Kind;
  if (kind == kScript) return "program";
  if (kind == kCommand) return "command";
  return kind == kModule ? "module" : "code";
}

/// The command line of clients/terminal/start.py.
Words start_arguments(const Options& options) {
  Words words{"--adapter=" + os::own_executable()};
  if (!options.log_file.empty()) words.push_back("--log-to=" + options.log_file);
  if (!options.follow_children) words.emplace_back("--no-subprocesses");
  if (options.eager_tf_data) words.emplace_back("--eager-tf-data");
  if (options.pid) words.push_back("--pid=" + std::to_string(*options.pid));
  if (const auto& program = options.program) {
    words.push_back(std::string("--") + attribute_for(program->kind) + "=" + program->target);
    // Marked, because argparse would drop a value of "--".
    for (const std::string& word : program->arguments) words.push_back("--argument=:" + word);
  }
  return words;
}

}  // namespace

void run_terminal(const Options& options) {
  const Subcommand* subcommand = options.subcommand;
  Words words = subcommand != nullptr ? options.subcommand_arguments : start_arguments(options);
  words.insert(words.end(), options.terminal_flags.begin(), options.terminal_flags.end());
  become_module(subcommand != nullptr ? subcommand->module : "dapdbg.terminal.start",
                std::move(words));
}

}  // namespace dapdbg::cli
