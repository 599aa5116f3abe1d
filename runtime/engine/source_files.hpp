#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "protocol/link/config.hpp"
#include "runtime/os/paths.hpp"

namespace dapdbg::engine {

enum class Owner : std::uint8_t {
  kUser,
  kLibrary,
  kDebugger,  ///< Never stopped in: our own code, and the import system with its locks.
};

struct SourceFile;

/// Where a line of generated code came from.
struct Origin {
  SourceFile* file = nullptr;
  int line = 0;
  bool stops = false;  ///< Of the generated lines that stand for one original line, only one does.
};

struct SourceFile {
  std::string name;
  std::string real_path;
  std::unordered_map<int, Origin> origins;  ///< By line. Empty unless the file is generated.

  [[nodiscard]] bool can_stop_at(int line) const;
};

/// What is known of the interpreter's installation.
struct Layout {
  std::string package;                 ///< The folder of our own Python files.
  std::vector<std::string> libraries;  ///< The folders of the standard library.
  bool runs_command = false;           ///< The program is `-c` text, which is named `<string>`.
};

/// Every file name that the hooks have seen. Entries never move and are never removed.
class SourceFiles {
 public:
  void set_layout(Layout layout);
  SourceFile& named(const std::string& name);
  [[nodiscard]] Owner owner(const SourceFile& file, const link::Config& config) const;
  os::PathResolver& paths() { return paths_; }

 private:
  [[nodiscard]] bool is_library(const std::string& real_path) const;

  Layout layout_;
  os::PathResolver paths_;
  std::unordered_map<std::string, SourceFile> files_;
};

}  // namespace dapdbg::engine
