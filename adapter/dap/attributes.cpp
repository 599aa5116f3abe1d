#include "adapter/dap/attributes.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "adapter/dap/environment.hpp"
#include "adapter/launch/shell_words.hpp"

namespace dapdbg::dap {
namespace {

namespace fs = std::filesystem;

/// Flags that only the runtime reads.
constexpr std::array kRuntimeFlags{"eagerTfData", "redirectOutput", "showReturnValue",
                                   "stopOnCrash", "subProcess"};

const std::set<std::string_view> kHonoured{"args",         "code",
                                           "command",      "connect",
                                           "console",      "consoleTitle",
                                           "cwd",          "env",
                                           "envFile",      "host",
                                           "justMyCode",   "listen",
                                           "module",       "noDebug",
                                           "pathMappings", "port",
                                           "program",      "python",
                                           "pythonArgs",   "pythonPath",
                                           "rules",        "stopAllThreads",
                                           "stopOnEntry",  "token",
                                           "processId",    "joinSearchPaths",
                                           "recording",    "nativeFrames"};

/// What editors put in a configuration for their own use, and what `dapdbg profile` does.
const std::set<std::string_view> kEditorsOwn{
    "clientOS",      "debugServer",   "internalConsoleOptions",
    "linux",         "name",          "osx",
    "postDebugTask", "preLaunchTask", "presentation",
    "purpose",       "request",       "serverReadyAction",
    "type",          "windows",       "workspaceFolder",
    "observeOnly"};

std::vector<link::CodeRule> read_rules(const Fields& attributes) {
  std::vector<link::CodeRule> rules;
  for (const Fields& rule : attributes.objects("rules")) {
    const bool include = rule.flag("include");
    if (rule.has("module")) {
      std::string folder = "*/" + rule.text("module");
      std::ranges::replace(folder, '.', '/');
      rules.push_back({folder + ".py", include});
      rules.push_back({folder + "/*", include});
    } else {
      rules.push_back({rule.text("path"), include});
    }
  }
  return rules;
}

/// One string is expanded where the program will run, so its folder and environment come first.
std::vector<std::string> read_words(const Fields& attributes, const char* name,
                                    const launch::Program& program) {
  const Json* given = attributes.find(name);
  if (given == nullptr || !given->is_string()) return attributes.texts(name);
  // A missing folder is the launch's own error, which comes later.
  if (!program.folder.empty() && !fs::is_directory(program.folder)) return {};
  try {
    return launch::expand_shell_words(attributes.text(name), program.folder, program.environment);
  } catch (const std::runtime_error& error) {
    throw core::Error(std::string("cannot expand `") + name + "`: " + error.what() +
                      ". One string takes no pipe, redirection or open quote. In a list, each "
                      "argument is passed as it is.");
  }
}

void read_target(const Fields& attributes, launch::Program& program) {
  using Kind = launch::Program::Kind;
  int given = 0;
  for (const auto& [name, kind] : {std::pair{"program", Kind::kScript},
                                   {"module", Kind::kModule},
                                   {"code", Kind::kCode},
                                   {"command", Kind::kCommand}}) {
    const std::vector<std::string> words = attributes.texts(name);
    if (words.empty() || words == std::vector<std::string>{""}) continue;
    ++given;
    program.kind = kind;
    program.target = words.front();
    for (auto word = words.begin() + 1; word != words.end(); ++word) {
      if (kind == Kind::kCode) {
        program.target += "\n" + *word;
      } else {
        program.arguments.push_back(*word);
      }
    }
  }
  if (given != 1)
    throw core::Error("give exactly one of `program`, `module`, `code` and `command`");
}

}  // namespace

core::Settings read_settings(const Fields& attributes) {
  core::Settings settings{.stop_on_entry = attributes.flag("stopOnEntry"),
                          .stop_all_threads = attributes.flag("stopAllThreads"),
                          .just_my_code = attributes.flag("justMyCode", true),
                          .native_frames = attributes.flag("nativeFrames"),
                          .rules = read_rules(attributes)};
  for (const Fields& mapping : attributes.objects("pathMappings")) {
    settings.path_mappings.push_back(
        {mapping.text("localRoot"), mapping.text("remoteRoot"), mapping.text("host", "")});
  }
  for (const char* name : kRuntimeFlags) {
    if (attributes.has(name))
      settings.options.push_back({name, attributes.flag(name) ? "true" : "false"});
  }
  if (attributes.flag("observeOnly")) settings.options.push_back({"observeOnly", "true"});
  return settings;
}

launch::Program read_program(const Fields& attributes, Warnings& warnings) {
  launch::Program program;
  read_target(attributes, program);

  program.python = attributes.texts(attributes.has("python") ? "python" : "pythonPath");
  if (program.python.empty()) program.python = {launch::default_python()};
  for (std::string& word : attributes.texts("pythonArgs"))
    program.python.push_back(std::move(word));

  const bool has_own_folder = program.kind == launch::Program::Kind::kScript &&
                              fs::is_regular_file(program.target) &&
                              fs::path(program.target).is_absolute();
  program.folder =
      attributes.text("cwd", has_own_folder ? fs::path(program.target).parent_path() : "");
  program.environment = read_environment(attributes, warnings);
  if (program.kind == launch::Program::Kind::kCommand) {
    if (const auto words = read_words(attributes, "command", program); !words.empty()) {
      program.target = words.front();
      program.arguments.assign(words.begin() + 1, words.end());
    }
    if (attributes.has("pythonArgs") && !attributes.texts("pythonArgs").empty()) {
      warnings.emplace_back("`pythonArgs` is left out, since a `command` picks its own Python.");
    }
  }
  for (std::string& word : read_words(attributes, "args", program)) {
    program.arguments.push_back(std::move(word));
  }
  return program;
}

std::string read_recording_path(const Fields& attributes) {
  for (const char* name : {"program", "module", "code", "command"}) {
    const std::vector<std::string> words = attributes.texts(name);
    if (words.empty() || words == std::vector<std::string>{""}) continue;
    throw core::Error(std::string("give `recording` or `") + name + "`, not both");
  }
  return fs::path(attributes.text("cwd", "")) / attributes.text("recording");
}

Console read_console(const Fields& attributes) {
  const std::string name = attributes.text("console", "internalConsole");
  if (name == "internalConsole") return Console::kInternal;
  if (name == "integratedTerminal") return Console::kIntegrated;
  if (name == "externalTerminal") return Console::kExternal;
  throw core::Error("`console` must be internalConsole, integratedTerminal or externalTerminal");
}

link::HostPort read_address(const Fields& object) {
  const int port = object.integer("port");
  if (!std::in_range<std::uint16_t>(port)) throw core::Error("`port` must be from 0 to 65535");
  return {object.text("host", "127.0.0.1"), static_cast<std::uint16_t>(port)};
}

int read_process_id(const Fields& attributes) {
  const Json& given = attributes.json().at("processId");
  const std::string text = given.is_string() ? given.get<std::string>() : given.dump();
  int pid = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), pid).ptr;
  if (pid <= 0 || end != text.data() + text.size()) {
    throw core::Error("`processId` must be the number of a process, not `" + text + "`");
  }
  return pid;
}

Warnings unhonoured_attributes(const Fields& attributes) {
  Warnings warnings;
  for (const auto& [name, value] : attributes.json().items()) {
    const bool asks_for_nothing = value.is_null() || value == false || value.empty();
    if (!asks_for_nothing && !name.starts_with("__") && !kHonoured.contains(name) &&
        !kEditorsOwn.contains(name) && std::ranges::count(kRuntimeFlags, name) == 0) {
      warnings.push_back("dapdbg does not honour the attribute `" + name + "`.");
    }
  }
  return warnings;
}

}  // namespace dapdbg::dap
