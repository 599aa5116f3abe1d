#pragma once

#include <string>
#include <vector>

#include "protocol/link/messages.hpp"

namespace dapdbg::core {

struct PathMapping {
  std::string local_root;   ///< A folder or a file as the client sees it, perhaps on Windows.
  std::string remote_root;  ///< If relative, from the folder that the process started in.
  std::string host;         ///< If not empty, the mapping is for processes on this host only.
};

/// Translates between the client's paths and a process's. The longest root that matches wins.
class PathMap {
 public:
  PathMap() = default;
  explicit PathMap(std::vector<PathMapping> mappings) : mappings_(std::move(mappings)) {}

  [[nodiscard]] std::string to_process(const std::string& path, const link::Hello& process) const;
  [[nodiscard]] std::string to_client(const std::string& path, const link::Hello& process) const;

 private:
  enum class Direction : bool { kToProcess, kToClient };
  [[nodiscard]] std::string translate(const std::string& path, const link::Hello& process,
                                      Direction direction) const;

  std::vector<PathMapping> mappings_;
};

}  // namespace dapdbg::core
