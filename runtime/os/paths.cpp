#include "runtime/os/paths.hpp"

#include <sys/stat.h>

#include <array>
#include <climits>
#include <cstdlib>

namespace dapdbg::os {
namespace {

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> buffer;  // NOLINT(*-member-init): realpath fills it.
  return realpath(path.c_str(), buffer.data()) != nullptr ? buffer.data() : path;
}

}  // namespace

std::string PathResolver::resolve(const std::string& path) {
  if (path.empty() || path.starts_with('<')) return path;
  struct stat status{};
  const std::size_t slash = path.rfind('/');
  if (!path.starts_with('/') || slash == 0 ||
      (lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode))) {
    return real_path(path);
  }
  const auto [folder, is_new] = folders_.try_emplace(path.substr(0, slash));
  if (is_new) folder->second = real_path(folder->first);
  return folder->second + path.substr(slash);
}

}  // namespace dapdbg::os
