#include "adapter/launch/program.hpp"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "adapter/launch/target.hpp"

namespace dapdbg::launch {
namespace {

namespace fs = std::filesystem;

/// Set by the `dapdbg` command for this executable alone.
constexpr const char* kPythonVariable = "DAPDBG_PYTHON";

std::optional<std::string> find_executable(const Program& program, const std::string& name) {
  const auto path = program.environment.find("PATH");
  return os::find_executable(
      name.find('/') != std::string::npos ? (fs::path(program.folder) / name).string() : name,
      path != program.environment.end() ? path->second : "/usr/bin");
}

std::vector<std::string> python_words(const Program& program) {
  std::error_code unknown;
  if (program.kind == Program::Kind::kScript &&
      !fs::exists(fs::path(program.folder) / program.target, unknown)) {
    throw std::runtime_error("cannot run " + program.target + ": no such file");
  }
  std::vector<std::string> words = program.python;
  if (words.empty()) words = {default_python()};
  const std::optional<std::string> found = find_executable(program, words.front());
  if (!found) {
    throw std::runtime_error("cannot run the interpreter " + words.front() +
                             ": no such executable");
  }
  words.front() = *found;
  if (program.kind != Program::Kind::kScript) {
    words.emplace_back(program.kind == Program::Kind::kModule ? "-m" : "-c");
  }
  words.push_back(program.target);
  return words;
}

/// As a shell finds it, and failing that in the program's folder, where a script would be.
std::vector<std::string> command_words(const Program& program) {
  const std::string& name = program.target;
  std::optional<std::string> found = find_executable(program, name);
  if (!found) found = find_executable(program, (fs::path(".") / name).string());
  if (found) {
    if (needs_shell(*found)) return {"/bin/sh", *found};
    return {*found};
  }
  std::error_code unknown;
  const fs::path file = fs::path(program.folder) / name;
  std::string why = "no such file or command";
  if (fs::is_directory(file, unknown)) {
    why = "it is a folder with no __main__.py";
  } else if (fs::exists(file, unknown)) {
    why = "it is not executable. Use `chmod +x`, or put its interpreter first, such as `bash`";
  }
  throw std::runtime_error("cannot run " + name + ": " + why);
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
  os::Command command{
      program.kind == Program::Kind::kCommand ? command_words(program) : python_words(program),
      program.environment, program.folder};
  std::vector<std::string>& words = command.arguments;
  words.insert(words.end(), program.arguments.begin(), program.arguments.end());
  command.environment.erase(kPythonVariable);
  return command;
}

void add_runtime(os::Command& command, const std::string& link_address) {
  os::Environment& environment = command.environment;
  environment["DAPDBG_LINK"] = link_address;
  // The folder holds a sitecustomize, for interpreters that do not have dapdbg installed.
  std::string& search_path = environment["PYTHONPATH"];
  search_path = package_folder() + "/boot" + (search_path.empty() ? "" : ":" + search_path);
}

void mark_root(os::Command& command, bool waits_for_client) {
  command.environment["DAPDBG_ROOT"] = waits_for_client ? "wait" : "run";
}

}  // namespace dapdbg::launch
