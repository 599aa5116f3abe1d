#include "adapter/cli/subcommands.hpp"

#include <algorithm>
#include <array>
#include <iomanip>
#include <sstream>

#include "adapter/cli/show.hpp"
#include "adapter/launch/target.hpp"

namespace dapdbg::cli {
namespace {

constexpr std::array kSubcommands{
    Subcommand{"attach", "dapdbg.terminal.attach", "debug a job that listens, in this terminal"},
    Subcommand{"show", nullptr, "print what a recording says of a failure", show},
    Subcommand{"open", "dapdbg.terminal.recording", "debug a recording, in this terminal"},
    Subcommand{"replay", "dapdbg.terminal.replay", "run a recorded failure again, and stop there"},
    Subcommand{"stacks", "dapdbg.terminal.stacks", "print every thread's stack"},
    Subcommand{"top", "dapdbg.terminal.top", "watch a running job's loaders and threads"},
    Subcommand{"snapshot", "dapdbg.terminal.snapshot", "record a running job as it is now"},
    Subcommand{"profile", "dapdbg.profiler.command", "say why a loader is slow"},
    Subcommand{"mcp", "dapdbg.mcp.start", "serve the debugger to a coding agent"},
    Subcommand{"kernel", "dapdbg.notebook.install", "register the Jupyter kernel"},
    Subcommand{"doctor", "dapdbg._doctor", "check what works in this environment"},
};

/// These have never meant a script. Any other name has, so it gives way to one.
constexpr std::array<std::string_view, 3> kReserved{"attach", "stacks", "top"};

}  // namespace

const Subcommand* find_subcommand(const std::string& name) {
  if (std::ranges::count(kReserved, name) == 0 && launch::is_python_program(name)) return nullptr;
  const auto* found = std::ranges::find(kSubcommands, name, &Subcommand::name);
  return found != kSubcommands.end() ? found : nullptr;
}

std::string describe_subcommands() {
  constexpr int kNameWidth = 10;
  std::ostringstream text;
  text << "\nSubcommands, each with its own --help:\n" << std::left;
  for (const Subcommand& each : kSubcommands) {
    text << "  dapdbg " << std::setw(kNameWidth) << each.name << each.help << "\n";
  }
  return text.str();
}

}  // namespace dapdbg::cli
