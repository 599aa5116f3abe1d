#pragma once

#include <optional>

#include "adapter/recorder/settings.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's, whose header is slow to compile.
class App;
}

namespace dapdbg::cli {

/// `--record DIR` and the flags that go with it. `dapdbg record` spells the first `--to DIR`.
class RecordFlags {
 public:
  RecordFlags(CLI::App& app, bool is_subcommand);
  RecordFlags(const RecordFlags&) = delete;
  RecordFlags& operator=(const RecordFlags&) = delete;
  ~RecordFlags() = default;

  /// After parsing. Nothing if the job is not to be recorded. Throws `CLI::ParseError`.
  [[nodiscard]] std::optional<recorder::Settings> settings() const;

 private:
  const CLI::App& app_;
  bool is_subcommand_;
  recorder::Settings settings_{.folder = "."};
};

}  // namespace dapdbg::cli
