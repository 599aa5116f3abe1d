#include "adapter/launch/program.hpp"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace dapdbg::launch {
namespace {

namespace fs = std::filesystem;

/// Set by the `dapdbg` command for this executable alone.
constexpr const char* kPythonVariable = "DAPDBG_PYTHON";

std::string find_python(const Program& program) {
  std::string name = program.python.empty() ? default_python() : program.python.front();
  if (name.find('/') != std::string::npos) name = fs::path(program.folder) / name;
  const auto path = program.environment.find("PATH");
  const auto found =
      os::find_executable(name, path != program.environment.end() ? path->second : "/usr/bin");
  if (!found)
    throw std::runtime_error("cannot run the interpreter " + name + ": no such executable");
  return *found;
}

}  // namespace

std::string default_python() {
  const char* python = std::getenv(kPythonVariable);
  return python != nullptr && *python != '\0' ? python : "python3";
}

void set_default_python(const std::string& python) { setenv(kPythonVariable, python.c_str(), 1); }

std::string package_folder() { return fs::path(os::own_executable()).parent_path().parent_path(); }

os::Command plain_command(const Program& program) {
  std::error_code unknown;
  if (!program.folder.empty() && !fs::is_directory(program.folder, unknown)) {
    throw std::runtime_error("cannot run in " + program.folder + ": no such folder");
  }
  if (program.kind == Program::Kind::kScript &&
      !fs::exists(fs::path(program.folder) / program.target, unknown)) {
    throw std::runtime_error("cannot run " + program.target + ": no such file");
  }
  os::Command command{{find_python(program)}, program.environment, program.folder};
  std::vector<std::string>& words = command.arguments;
  if (!program.python.empty()) {
    words.insert(words.end(), program.python.begin() + 1, program.python.end());
  }
  if (program.kind != Program::Kind::kScript) {
    words.emplace_back(program.kind == Program::Kind::kModule ? "-m" : "-c");
  }
  words.push_back(program.target);
  words.insert(words.end(), program.arguments.begin(), program.arguments.end());
  command.environment.erase(kPythonVariable);
  return command;
}

void add_runtime(os::Command& command, const std::string& link_address, bool waits_for_client) {
  os::Environment& environment = command.environment;
  environment["DAPDBG_LINK"] = link_address;
  environment["DAPDBG_ROOT"] = waits_for_client ? "wait" : "run";
  // The folder holds a sitecustomize, for interpreters that do not have dapdbg installed.
  std::string& search_path = environment["PYTHONPATH"];
  search_path = package_folder() + "/boot" + (search_path.empty() ? "" : ":" + search_path);
}

}  // namespace dapdbg::launch
