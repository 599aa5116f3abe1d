#include "adapter/cli/show.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "adapter/postmortem/report.hpp"

namespace dapdbg::cli {
namespace {

const std::string& blob_in(const postmortem::Part& part, const std::string& name) {
  const auto found = part.recording.blobs.find(name);
  if (found == part.recording.blobs.end()) {
    throw std::runtime_error("the recording has no blob `" + name + "`");
  }
  if (isatty(STDOUT_FILENO) != 0) {
    throw std::runtime_error("a blob may hold any bytes, so send it to a file or a pipe");
  }
  return found->second;
}

}  // namespace

int show(std::vector<std::string> arguments) {
  std::string path = ".";
  std::string blob;
  CLI::App app("Print a recording's cause, sample, source line and locals.", "dapdbg show");
  app.add_option("FILE", path, "A recording, or a folder for its newest; by default, this one")
      ->type_name("");
  CLI::Option* as_json = app.add_flag("--json")->description("Print all that it holds, as JSON");
  const CLI::Option* as_blob =
      app.add_option("--blob", blob, "Write the bytes of a source or an array that the JSON names")
          ->type_name("NAME")
          ->excludes(as_json);
  try {
    std::ranges::reverse(arguments);  // As CLI11 wants them.
    app.parse(arguments);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    std::cerr << "dapdbg: " << error.what() << "\nTry `dapdbg show --help`.\n";
    return 2;
  }

  const postmortem::RecordedJob job = postmortem::open(path);
  for (const std::string& warning : job.warnings) std::cerr << "dapdbg: " << warning << "\n";
  if (*as_blob) {
    std::cout << blob_in(job.parts.front(), blob);
  } else {
    std::cout << (*as_json ? postmortem::report_as_json(job) : postmortem::report(job));
  }
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return 0;
}

}  // namespace dapdbg::cli
