#pragma once

#include <cstddef>
#include <stdexcept>

/// What a recording may hold. Writing and reading both check these, so no file is written that
/// would be refused, and no file can take more than a few seconds and about 1 GB to read.
namespace dapdbg::recording {

/// Of the file, and of all its members when unpacked.
inline constexpr std::size_t kMostBytes = std::size_t{256} << 20;
inline constexpr std::size_t kMostJsonBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMostManifestBytes = std::size_t{64} << 10;
inline constexpr std::size_t kMostMembers = 50'000;
/// JSON objects and lists: one for each variable, frame and thread, and one for each list of them.
inline constexpr std::size_t kMostJsonContainers = 500'000;
inline constexpr std::size_t kMostJsonValues = 4'000'000;
/// Each level of variables or exceptions takes two.
inline constexpr std::size_t kMostJsonDepth = 128;

/// Why a recording cannot be written or read.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace dapdbg::recording
