#include "adapter/cli/record_flags.hpp"

#include <CLI/CLI.hpp>
#include <filesystem>

namespace dapdbg::cli {
namespace {

constexpr const char* kGroup = "Recording";

}  // namespace

RecordFlags::RecordFlags(CLI::App& app, bool is_subcommand)
    : app_(app), is_subcommand_(is_subcommand) {
  app.add_option(is_subcommand ? "--to,--record" : "--record", settings_.folder,
                 is_subcommand ? "The folder for the recording; by default, the current one"
                               : "Record the job's failures to a file in this folder")
      ->type_name("DIR")
      ->group(kGroup);
  const auto add = [&](const char* flag, const char* unit, auto& value, double least, double most,
                       const char* help) {
    app.add_option(flag, value, help)
        ->type_name(unit)
        ->check(CLI::Range(least, most).description(""))
        ->group(kGroup);
  };
  add("--stall", "SECONDS", settings_.stall, 0.1, 1e6, "Record a job that is stuck for this long");
  add("--hold", "MINUTES", settings_.hold, 0, 1e5, "Keep a failed job waiting for a client");
  add("--record-depth", "N", settings_.depth, 0, 8, "Levels to keep below each variable; 2");
  add("--record-seconds", "N", settings_.seconds, 1, 600, "The longest that writing may take; 5");
  add("--record-megabytes", "N", settings_.megabytes, 1, 256, "The largest that a file may be; 64");
}

std::optional<recorder::Settings> RecordFlags::settings() const {
  if (!is_subcommand_ && app_.count("--record") == 0) {
    for (const CLI::Option* option : app_.get_options()) {
      if (option->get_group() == kGroup && option->count() > 0)
        throw CLI::RequiresError(option->get_name(), "--record");
    }
    return std::nullopt;
  }
  if (settings_.folder.empty()) throw CLI::ValidationError("the folder to record to has no name");
  recorder::Settings settings = settings_;
  settings.folder = std::filesystem::absolute(settings.folder).lexically_normal();
  return settings;
}

}  // namespace dapdbg::cli
