#pragma once

#include <string>
#include <vector>

/// Process 1 and subreapers inherit their orphaned descendants, a detached adapter among them, and
/// `wait` then never says that no child is left. So such a process starts the adapter under a
/// keeper: a child that shares its memory, adopts the orphans itself, and has no exit signal, which
/// hides it from `wait`. An `exec` would give it one, so the keeper is not a program of its own.
namespace dapdbg::os {

bool adopts_orphans();

struct Command {
  std::vector<std::string> arguments;    ///< The first is the path of the program.
  std::vector<std::string> environment;  ///< Each is NAME=VALUE.
  std::vector<int> descriptors;          ///< In rising order. They become 0, 1, 2 and so on.
};

/// Returns 0 once the command has started, or else an error number.
int spawn_under_keeper(Command command);

}  // namespace dapdbg::os
