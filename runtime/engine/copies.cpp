#include "runtime/engine/copies.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "runtime/os/files.hpp"

namespace dapdbg::engine {
namespace {

constexpr std::array<std::string_view, 2> kInstallFolders{"/site-packages/", "/dist-packages/"};
/// Hugging Face's libraries and Ray keep copies here, under folders named by a hash.
constexpr std::array<std::string_view, 5> kCopyFolders{"/transformers_modules/",
                                                       "/diffusers_modules/", "/datasets_modules/",
                                                       "/evaluate_modules/", "/runtime_resources/"};

/// Whether `running` is installed under the module name that `original` has in its project.
bool is_installed_from(const std::string& running, const std::string& original) {
  return std::ranges::any_of(kInstallFolders, [&](std::string_view folder) {
    const std::size_t found = running.rfind(folder);
    if (found == std::string::npos) return false;
    const std::string module = running.substr(found + folder.size() - 1);
    if (!original.ends_with(module)) return false;
    const std::string project = original.substr(0, original.size() - module.size());
    return access((project + "/__init__.py").c_str(), F_OK) != 0;
  });
}

bool is_in_copy_folder(const std::string& path) {
  return std::ranges::any_of(kCopyFolders, [&](std::string_view folder) {
    return path.find(folder) != std::string::npos;
  });
}

/// 0 unless it is a regular file.
off_t size_of(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

bool have_same_bytes(const std::string& one, const std::string& other) {
  const std::optional<std::string> bytes = os::read_file(one);
  return bytes && bytes == os::read_file(other);
}

}  // namespace

Likeness compare_files(const std::string& running, const std::string& original) {
  const off_t size = size_of(running);
  const off_t original_size = size_of(original);
  if (size == 0 || original_size == 0) return Likeness::kUnrelated;
  const bool is_same = size == original_size && have_same_bytes(running, original);
  if (is_installed_from(running, original) || is_in_copy_folder(running)) {
    return is_same ? Likeness::kCopy : Likeness::kDifferentCopy;
  }
  return is_same ? Likeness::kTwin : Likeness::kUnrelated;
}

}  // namespace dapdbg::engine
