#include "adapter/cli/options.hpp"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "adapter/cli/record_flags.hpp"
#include "adapter/launch/target.hpp"

namespace dapdbg::cli {
namespace {

using Words = std::vector<std::string>;
constexpr int kUsageStatus = 2;
constexpr const char* kTerminalGroup = "In the terminal";

constexpr const char* kUsage = R"(A debugger for Python data pipelines.

  dapdbg [-b FILE:LINE]... PROGRAM                          debug it in this terminal
  dapdbg record [--to DIR] PROGRAM                          run it, and record what fails
  dapdbg --listen [HOST:]PORT [--wait-for-client] PROGRAM   run it; clients attach to the port
  dapdbg --connect [HOST:]PORT [--wait-for-client] PROGRAM  run it, for a client that listens
  dapdbg --pydevd [HOST:]PORT PROGRAM                       run it, for PyCharm's debug server
  dapdbg --listen [HOST:]PORT                               serve launch requests on a port
  dapdbg --stdio                                            serve an editor that started us

PROGRAM is `script.py`, `-m module`, `-c code` or any command, followed by its own arguments.
Every Python process that a command starts is debugged, as in `dapdbg -- torchrun train.py`.
`--pid N` in its place takes a job that is running already.
)";

[[noreturn]] void complain(const std::string& why) {
  std::cerr << "dapdbg: " << why << "\nTry `dapdbg --help`.\n";
  throw Exit{kUsageStatus};
}

/// Cuts the program off the end of `words`. From there on every word is the program's own.
std::optional<launch::Program> take_program(const CLI::App& app, Words& words) {
  const auto is_divider = [](const std::string& word) { return word == "--" || word == "--file"; };
  auto word = words.begin();
  while (word != words.end() && word->starts_with('-') && !is_divider(*word) &&
         !word->starts_with("-m") && !word->starts_with("-c")) {
    const CLI::Option* option = app.get_option_no_throw(*word++);
    if (option != nullptr && option->get_items_expected_min() > 0 && word != words.end()) ++word;
  }
  Words rest(word != words.end() && is_divider(*word) ? word + 1 : word, words.end());
  words.erase(word, words.end());
  if (rest.empty()) return std::nullopt;

  launch::Program program;
  program.target = rest.front();
  auto next = rest.begin() + 1;
  if (const std::string flag = program.target.substr(0, 2); flag == "-m" || flag == "-c") {
    program.kind = flag == "-m" ? launch::Program::Kind::kModule : launch::Program::Kind::kCode;
    program.target.erase(0, 2);
    if (program.target.empty() && next == rest.end()) complain(flag + " needs a value");
    if (program.target.empty()) program.target = *next++;
  }
  program.arguments.assign(next, rest.end());
  return program;
}

CLI::Option* add_address(CLI::App& app, const std::string& flag,
                         std::optional<link::HostPort>& address, const std::string& help) {
  const auto store = [flag, &address](const std::string& text) {
    address = link::HostPort::parse(text);
    if (!address)
      complain(flag + " takes PORT or HOST:PORT, with a port up to 65535, not `" + text + "`");
  };
  return app.add_option_function<std::string>(flag, store, help)->type_name("[HOST:]PORT");
}

/// Flags of debugpy's that get a warning, so that its command lines still run.
void add_unhonoured_flags(CLI::App& app) {
  const auto warning = [](const char* flag) {
    return [flag](const auto&...) {
      std::cerr << "dapdbg does not honour the flag `" << flag << "`.\n";
    };
  };
  for (const char* flag :
       {"--adapter-access-token", "--configure-python", "--configure-qt", "--parent-session-pid"}) {
    app.add_option_function<std::string>(flag, warning(flag))->group("");
  }
  for (const char* flag : {"--disable-sys-remote-exec", "--linux-attach-prefer-lldb"}) {
    app.add_flag_callback(flag, warning(flag))->group("");
  }
}

/// These are only passed on.
void add_terminal_flags(CLI::App& app, Words& passed) {
  const auto add = [&](const char* names, const char* value, const char* help) {
    CLI::Option* option = app.add_option(names)->description(help)->type_name(value);
    option->take_all()->group(kTerminalGroup)->each([&passed, option](const std::string& text) {
      passed.push_back(option->get_name() + "=" + text);
    });
  };
  add("-b,--break", "PLACE", "Set a breakpoint: FILE:LINE[, CONDITION]");
  add("--logpoint", "PLACE", "Print and run on: 'FILE:LINE, loss {loss}'");
  add("--catch", "FILTER", "Stop on exceptions or bad data: FILTER[, CONDITION]");
  add("--uncatch", "FILTER", "Turn off a filter that is on by default");
  app.add_flag_callback(
         "--no-just-my-code", [&passed] { passed.emplace_back("--no-just-my-code"); },
         "Step into libraries, and catch what they raise")
      ->group(kTerminalGroup);
}

/// Takes `record` off the front. Like any new subcommand, it gives way to a script of that name.
bool take_record(Words& words) {
  if (words.empty() || words.front() != "record" || launch::is_python_program("record"))
    return false;
  words.erase(words.begin());
  return true;
}

/// Takes the program for a subcommand, if it names one.
void take_subcommand(Options& options) {
  if (!options.is_for_terminal() || !options.program) return;
  if (options.program->kind != launch::Program::Kind::kScript) return;
  options.subcommand = find_subcommand(options.program->target);
  if (options.subcommand == nullptr) return;
  options.subcommand_arguments = std::move(options.program->arguments);
  options.program.reset();
}

/// What is not a Python program is a command.
void take_command(Options& options, bool names_python) {
  auto& program = options.program;
  if (!program || program->kind != launch::Program::Kind::kScript) return;
  if (launch::is_python_program(program->target)) return;
  program->kind = launch::Program::Kind::kCommand;
  if (!names_python) return;
  launch::plain_command(*program);  // A mistyped name is the likelier fault.
  complain("--python is for a Python program, and `" + program->target +
           "` is a command, which picks its own");
}

/// `--pydevd`, and the flags of pydevd.py, which say the same in another way.
class PydevdFlags {
 public:
  PydevdFlags(CLI::App& app, Options& options) : options_(options) {
    auto* address = add_address(app, "--pydevd", options.pydevd,
                                "Connect to PyCharm's Python Debug Server here");
    app.add_flag("--pydevd-stdout", options.pydevd_stdout)->group("");
    app.add_flag("--pydevd-stderr", options.pydevd_stderr)->group("");
    port_ = app.add_option("--port", address_.port,
                           "With --client and `--file PROGRAM`, as pydevd.py takes them")
                ->type_name("PORT")
                ->excludes(address);
    app.add_option("--client", address_.host, "PyCharm's host")->type_name("HOST")->needs(port_);
    app.add_flag("--module", is_module_, "--file names a module")->needs(port_);
    app.add_flag("--multiprocess")->group("");
    app.add_flag("--qt-support", qt_)->group("");
    for (const char* other : {"--listen", "--connect", "--stdio"}) {
      app.get_option(other)->excludes(address, port_);
    }
  }

  /// After parsing.
  void apply() {
    if (*port_) options_.pydevd = address_;
    if (!options_.pydevd || options_.caller) return;
    if (!options_.program) complain("--pydevd needs a program to run");
    if (is_module_) options_.program->kind = launch::Program::Kind::kModule;
    if (!*port_) options_.pydevd_stdout = options_.pydevd_stderr = true;
    options_.wait_for_client = true;
  }

 private:
  Options& options_;
  CLI::Option* port_ = nullptr;
  link::HostPort address_;
  bool is_module_ = false;
  std::string qt_;
};

/// Empties the file, and names it to every process that the job will have.
void skip_failures(Options& options, const std::string& file) {
  if (!options.program) complain("--skip-failures needs a program to run");
  // A forgotten file name would make this the user's script.
  std::string first_line;
  if (std::filesystem::is_regular_file(file) && std::getline(std::ifstream(file), first_line) &&
      !first_line.starts_with(R"({"source": )")) {
    complain("--skip-failures takes the name of its log first, and " + file + " is another file");
  }
  if (!std::ofstream(file)) complain("cannot write to " + file + ": " + std::strerror(errno));
  const std::string path = std::filesystem::absolute(file);
  options.program->environment["DAPDBG_SKIP_FAILURES"] = path;
  setenv("DAPDBG_SKIP_FAILURES", path.c_str(), 1);  // For a job that the terminal debugger starts.
}

void check(const Options& options) {
  const bool has_job = options.program || options.caller || options.pid;
  if (options.stdio && has_job) complain("--stdio takes no program: the client launches one");
  if (options.record && !has_job) complain("recording needs a program to run, or --pid");
  if (options.record && options.pydevd) complain("--record does not work with --pydevd");
  if (options.only_records() && options.wait_for_client)
    complain("--wait-for-client needs --listen or --connect");
  if (options.connect && !has_job) complain("--connect needs a program to run");
  if (options.wait_for_client && !has_job) complain("--wait-for-client needs a program to run");
  if (options.eager_tf_data && !options.program) complain("--eager-tf-data needs a program to run");
  if (options.pid && *options.pid <= 0) complain("--pid takes the number of a process");
  if (options.pid && options.program) complain("give --pid or a program, not both");
  if (options.pid && options.wait_for_client) complain("--wait-for-client cannot hold a --pid");
  if (options.is_for_terminal() && !has_job) {
    complain("give a program, or one of --pid, --listen, --connect, --pydevd and --stdio");
  }
  if (!options.is_for_terminal() && !options.terminal_flags.empty()) {
    const std::string& first = options.terminal_flags.front();
    complain((first.starts_with("--break=") ? "-b" : first.substr(0, first.find('='))) +
             " is for the terminal debugger: give it to `dapdbg attach` instead");
  }
}

}  // namespace

Options parse_options(Words arguments) {
  Options options;
  std::string python;
  std::string failure_log;
  CLI::App app(kUsage + describe_subcommands(), "dapdbg");
  app.set_version_flag("-V,--version", "dapdbg " DAPDBG_VERSION);
  auto* listen = add_address(app, "--listen", options.listen,
                             "Listen here. The host is 127.0.0.1 by default; port 0 picks one");
  auto* connect = add_address(app, "--connect", options.connect, "Connect to a client here");
  connect->excludes(listen);
  app.add_flag("--stdio", options.stdio, "Speak DAP on standard input and output")
      ->excludes(listen, connect);
  PydevdFlags pydevd(app, options);
  const RecordFlags record(app, take_record(arguments));
  app.add_flag("--wait-for-client", options.wait_for_client,
               "Hold the program until a client has set its breakpoints");
  app.add_option("--pid", options.pid, "Attach to this process and the workers that it has")
      ->type_name("N");
  app.add_flag("--eager-tf-data", options.eager_tf_data,
               "Run tf.data functions for each element, with no parallelism");
  app.add_option("--skip-failures", failure_log,
                 "Log each sample that fails to this file, and go on without it")
      ->type_name("FILE");
  app.add_option("--python", python, "The interpreter; by default, the one dapdbg is installed in")
      ->type_name("PATH");
  app.add_option("--configure-subProcess", options.follow_children,
                 "False leaves child processes alone")
      ->type_name("BOOL");
  app.add_option("--log-to", options.log_file, "Log to a file, or to a new file in a folder")
      ->type_name("FILE");
  app.add_flag("--log-to-stderr", options.log_to_stderr, "Log to standard error");
  add_terminal_flags(app, options.terminal_flags);
  add_unhonoured_flags(app);
  app.add_option("--caller", options.caller)->group("");
  app.add_option("--link", options.link)->group("");

  options.program = take_program(app, arguments);
  try {
    std::ranges::reverse(arguments);  // As CLI11 wants them.
    app.parse(arguments);
    options.record = record.settings();
  } catch (const CLI::Success& done) {
    throw Exit{app.exit(done)};
  } catch (const CLI::ParseError& error) {
    complain(error.what());
  }
  pydevd.apply();
  check(options);
  take_subcommand(options);
  take_command(options, !python.empty());
  if (app.count("--skip-failures") > 0) skip_failures(options, failure_log);
  if (!python.empty()) launch::set_default_python(python);
  return options;
}

}  // namespace dapdbg::cli
