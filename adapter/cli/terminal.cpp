#include "adapter/cli/modes.hpp"
#include "adapter/os/process.hpp"

namespace dapdbg::cli {
namespace {

using Words = std::vector<std::string>;

// Isolated, so that no module in the user's folder or on PYTHONPATH stands in for the library's.
constexpr const char* kRunClient =
    "import os, sys; sys.path.append(os.path.dirname(sys.argv.pop(1)));"
    "from dapdbg.terminal.main import main; sys.exit(main(sys.argv[1:]))";

const char* attribute_for(launch::Program::Kind kind) {
  using enum launch::Program::Kind;
  if (kind == kScript) return "program";
  return kind == kModule ? "module" : "code";
}

bool is_command(const std::string& word) {
  return word == "attach" || word == "stacks" || word == "top";
}

/// The command line of clients/terminal/main.py.
Words client_arguments(const Options& options) {
  Words words;
  const auto& program = options.program;
  if (program && program->kind == launch::Program::Kind::kScript && is_command(program->target)) {
    words = program->arguments;
    words.insert(words.begin(), program->target);
  } else {
    words = {"start", "--adapter=" + os::own_executable()};
    if (!options.log_file.empty()) words.push_back("--log-to=" + options.log_file);
    if (!options.follow_children) words.emplace_back("--no-subprocesses");
    if (options.eager_tf_data) words.emplace_back("--eager-tf-data");
    if (options.pid) words.push_back("--pid=" + std::to_string(*options.pid));
    if (program) {
      words.push_back(std::string("--") + attribute_for(program->kind) + "=" + program->target);
      // Marked, because argparse would drop a value of "--".
      for (const std::string& word : program->arguments) words.push_back("--argument=:" + word);
    }
  }
  for (const std::string& place : options.breakpoints) words.push_back("--break=" + place);
  return words;
}

}  // namespace

void run_terminal(const Options& options) {
  launch::Program client{.python = {launch::default_python(), "-I", "-S"},
                         .kind = launch::Program::Kind::kCode,
                         .target = kRunClient,
                         .arguments = client_arguments(options)};
  client.arguments.insert(client.arguments.begin(), launch::package_folder());
  os::become(launch::plain_command(client));
}

}  // namespace dapdbg::cli
