#include "adapter/dap/environment.hpp"

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "adapter/launch/env_file.hpp"

namespace dapdbg::dap {
namespace {

/// What `env` asks for. No value means that the variable is removed.
using VariableChanges = std::map<std::string, std::optional<std::string>>;

VariableChanges read_env(const Fields& attributes) {
  VariableChanges changes;
  const Fields variables = attributes.object("env");
  for (const auto& [name, value] : variables.json().items()) {
    std::optional<std::string>& change = changes[name];
    if (!value.is_null()) change = value.is_number() ? value.dump() : variables.text(name.c_str());
  }
  return changes;
}

os::Environment with_changes(os::Environment environment, const VariableChanges& changes) {
  for (const auto& [name, value] : changes) {
    if (value) {
      environment[name] = *value;
    } else {
      environment.erase(name);
    }
  }
  return environment;
}

os::Environment read_env_file(const Fields& attributes, const os::Environment& outer,
                              Warnings& warnings) {
  const std::string name = attributes.text("envFile", "");
  if (name.empty()) return {};
  const std::string path = std::filesystem::path(attributes.text("cwd", "")) / name;
  const std::ifstream stream(path, std::ios::binary);
  if (std::error_code unknown; !stream || std::filesystem::is_directory(path, unknown)) {
    warnings.push_back("The `envFile` " + path + " cannot be read, and is left out.");
    return {};
  }
  std::ostringstream bytes;
  bytes << stream.rdbuf();
  try {
    launch::EnvFile file = launch::parse_env_file(bytes.str(), outer);
    for (const std::size_t line : file.bad_lines) {
      warnings.push_back("Line " + std::to_string(line) + " of " + path +
                         " is left out: it is not NAME=VALUE, or its quotes do not match.");
    }
    return std::move(file.variables);
  } catch (const std::runtime_error& error) {
    throw core::Error("cannot read " + path + ": " + error.what());
  }
}

std::string join_search_path(const std::string& name, const std::vector<os::Environment>& sources) {
  std::string joined;
  for (const os::Environment& source : sources) {
    const auto found = source.find(name);
    if (found == source.end() || found->second.empty()) continue;
    joined += (joined.empty() ? "" : ":") + found->second;
  }
  return joined;
}

}  // namespace

os::Environment read_environment(const Fields& attributes, Warnings& warnings) {
  const os::Environment inherited = os::own_environment();
  const VariableChanges changes = read_env(attributes);
  const os::Environment file =
      read_env_file(attributes, with_changes(inherited, changes), warnings);

  os::Environment environment = file;
  environment.insert(inherited.begin(), inherited.end());
  environment = with_changes(std::move(environment), changes);
  if (attributes.flag("joinSearchPaths")) {
    for (const char* name : {"PATH", "PYTHONPATH"}) {
      if (!environment.contains(name)) continue;
      // In the order that debugpy's extension joins them.
      environment[name] = join_search_path(name, {file, with_changes({}, changes), inherited});
    }
  }
  return environment;
}

}  // namespace dapdbg::dap
