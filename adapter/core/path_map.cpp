#include "adapter/core/path_map.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <optional>

namespace dapdbg::core {
namespace {

/// On a drive or a share. Windows takes either slash for the other.
bool is_windows(std::string_view path) {
  const bool has_drive =
      path.size() > 1 && std::isalpha(static_cast<unsigned char>(path[0])) != 0 && path[1] == ':';
  return has_drive || path.starts_with("\\\\") || path.starts_with("//");
}

std::string with_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

/// With no `.`, no `..` and no slash at its end. A share keeps the two at its start.
std::string normal_root(const std::string& root) {
  std::string normal = std::filesystem::path(root).lexically_normal();
  normal.erase(normal.find_last_not_of('/') + 1);
  return root.starts_with("//") && !normal.starts_with("//") ? "/" + normal : normal;
}

/// What follows `root` in `path`, from the slash on. It is empty if they are the same file.
std::optional<std::string> below(const std::string& path, const std::string& root,
                                 bool ignores_case) {
  const auto same = [&](unsigned char left, unsigned char right) {
    return ignores_case ? std::tolower(left) == std::tolower(right) : left == right;
  };
  if (path.empty() || !std::ranges::equal(root, path.substr(0, root.size()), same)) {
    return std::nullopt;
  }
  std::string rest = path.substr(root.size());
  if (!rest.empty() && !rest.starts_with('/')) return std::nullopt;
  return rest;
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
  const bool to_client = direction == Direction::kToClient;
  std::string best = path;
  std::optional<std::pair<bool, std::size_t>> best_rank;
  for (const PathMapping& mapping : mappings_) {
    if (!mapping.host.empty() && mapping.host != process.host) continue;
    // An editor on Windows writes its own slashes into both roots, as for `${relativeFile}`.
    const bool windows = is_windows(mapping.local_root);
    const auto written = [&](const std::string& it) { return windows ? with_slashes(it) : it; };
    std::string from = normal_root(written(mapping.local_root));
    std::string to = normal_root(
        (std::filesystem::path(process.folder) / written(mapping.remote_root)).lexically_normal());
    if (to_client) from.swap(to);

    const std::optional<std::string> rest =
        to_client ? below(path, from, false) : below(written(path), from, windows);
    const std::pair rank(!mapping.host.empty(), from.size());
    if (!rest || (best_rank && rank <= *best_rank)) continue;
    best = to + *rest;
    if (to_client && windows) std::ranges::replace(best, '/', '\\');
    best_rank = rank;
  }
  return best;
}

}  // namespace dapdbg::core
