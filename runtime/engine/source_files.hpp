#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "protocol/link/messages.hpp"
#include "runtime/engine/breakpoint_table.hpp"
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
  /// If this is a copy of a file that has had breakpoints, the real path of that one.
  std::string original;
  std::uint64_t compared_with = 0;  ///< The serial of the table that `original` is right for.

  [[nodiscard]] bool is_relative() const {
    return !name.starts_with('/') && real_path.starts_with('/');
  }
  [[nodiscard]] const std::string& path_to_show() const;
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
  /// A relative name is looked for in the current folder, then where it was last found, and then in
  /// the folder that was current at `set_layout`.
  SourceFile& named(const std::string& name);
  /// Brings `file.original` up to date. Returns the breakpoints that seem meant for this file, but
  /// do not fire in it.
  std::vector<link::BreakpointRefused> find_original(SourceFile& file,
                                                     const BreakpointTable& table);
  [[nodiscard]] Owner owner(const SourceFile& file, const link::Config& config) const;
  /// Whatever `justMyCode` and the rules say.
  [[nodiscard]] bool is_library(const std::string& real_path) const;
  /// Names the files, by the starts of their names, through which the client reaches us.
  void spare(std::vector<std::string> prefixes) { spared_ = std::move(prefixes); }
  [[nodiscard]] bool spares_any() const { return !spared_.empty(); }
  [[nodiscard]] bool is_spared(const SourceFile& file) const;
  os::PathResolver& paths() { return paths_; }

 private:
  SourceFile& named_relatively(const std::string& name);
  [[nodiscard]] bool has_run(const std::string& real_path) const;

  Layout layout_;
  std::vector<std::string> spared_;
  os::PathResolver paths_;
  std::string first_folder_;
  std::unordered_map<std::string, SourceFile> files_;
  /// One relative name can mean another file in each folder. By name, and then by real path.
  struct Meanings {
    std::unordered_map<std::string, SourceFile> files;
    SourceFile* latest = nullptr;
  };
  std::unordered_map<std::string, Meanings> relative_;
};

}  // namespace dapdbg::engine
