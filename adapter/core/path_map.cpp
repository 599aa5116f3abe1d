#include "adapter/core/path_map.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <optional>

namespace dapdbg::core {
namespace {

bool is_windows(std::string_view path) {
  return path.starts_with("\\\\") || (path.size() > 1 && path[1] == ':');
}

std::string without_trailing_separators(std::string path) {
  path.erase(path.find_last_not_of("/\\") + 1);
  return path;
}

/// What follows `root` in `path`, from the separator on, with forward slashes.
std::optional<std::string> below(std::string path, std::string root) {
  const bool windows = is_windows(root);
  if (windows) {
    std::ranges::replace(path, '\\', '/');
    std::ranges::replace(root, '\\', '/');
  }
  const auto same = [&](unsigned char left, unsigned char right) {
    return windows ? std::tolower(left) == std::tolower(right) : left == right;
  };
  if (path.size() <= root.size() || path[root.size()] != '/' ||
      !std::ranges::equal(root, std::string_view(path).substr(0, root.size()), same)) {
    return std::nullopt;
  }
  return path.substr(root.size());
}

}  // namespace

std::string PathMap::to_process(const std::string& path, const link::Hello& process) const {
  return translate(path, process, Direction::kToProcess);
}

std::string PathMap::to_client(const std::string& path, const link::Hello& process) const {
  return translate(path, process, Direction::kToClient);
}

std::string PathMap::translate(const std::string& path, const link::Hello& process,
                               Direction direction) const {
  std::string best = path;
  std::optional<std::pair<bool, std::size_t>> best_rank;
  for (const PathMapping& mapping : mappings_) {
    if (!mapping.host.empty() && mapping.host != process.host) continue;
    std::string from = without_trailing_separators(mapping.local_root);
    std::string to = without_trailing_separators(
        (std::filesystem::path(process.folder) / mapping.remote_root).lexically_normal());
    if (direction == Direction::kToClient) from.swap(to);

    std::optional<std::string> rest = below(path, from);
    const std::pair rank(!mapping.host.empty(), from.size());
    if (!rest || (best_rank && rank <= *best_rank)) continue;
    if (is_windows(to)) std::ranges::replace(*rest, '/', '\\');
    best = to + *rest;
    best_rank = rank;
  }
  return best;
}

}  // namespace dapdbg::core
