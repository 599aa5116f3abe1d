#include "adapter/launch/target.hpp"

#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>

namespace dapdbg::launch {
namespace {

namespace fs = std::filesystem;

std::string first_line(const fs::path& path) {
  constexpr std::size_t kShebangBytes = 256;  // As many as Linux reads.
  std::array<char, kShebangBytes> bytes{};
  std::ifstream(path).getline(bytes.data(), bytes.size());
  return bytes.data();
}

}  // namespace

bool is_python_program(const std::string& path) {
  const fs::path file(path);
  std::error_code unknown;
  if (fs::is_directory(file, unknown)) {
    return fs::exists(file / "__main__.py", unknown) || fs::exists(file / "__main__.pyc", unknown);
  }
  // Reading a pipe, as from `<(...)`, would take the program's text.
  if (!fs::is_regular_file(file, unknown)) return fs::exists(file, unknown);
  if (file.extension().string().starts_with(".py")) return true;

  const std::string line = first_line(file);
  if (line.starts_with("\177ELF")) return false;
  if (line.starts_with("#!") && line.find("python") != std::string::npos) return true;
  if (file.extension() == ".sh") return false;
  return !line.starts_with("#!") || access(path.c_str(), X_OK) != 0;
}

bool needs_shell(const std::string& path) {
  return path.ends_with(".sh") && !first_line(path).starts_with("#!");
}

}  // namespace dapdbg::launch
