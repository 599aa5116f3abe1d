#pragma once

#include <string>
#include <unordered_map>

namespace dapdbg::os {

/// Makes paths absolute and free of symbolic links. Each folder is resolved once, since importing
/// a large framework asks about thousands of files in a few hundred folders.
class PathResolver {
 public:
  /// A name such as `<string>` stays as it is, as does a path that does not exist.
  std::string resolve(const std::string& path);

 private:
  std::unordered_map<std::string, std::string> folders_;
};

}  // namespace dapdbg::os
