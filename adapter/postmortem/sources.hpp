#pragma once

#include <functional>

#include "protocol/recording/recording.hpp"

namespace dapdbg::postmortem {

/// Sets the `code` of each frame whose file is among the recording's sources.
void fill_in_code(recording::Recording& recording);

/// How a file on this host compares with what the recording knows of it.
enum class OnDisk : std::uint8_t { kSame, kChanged, kMissing };

/// The files that a recording names. It has some whole, and of others only its frames' lines.
class Sources {
 public:
  using ToLocal = std::function<std::string(const std::string& path)>;

  /// `recording` must outlive this. `to_local` says where a file would be on this host.
  explicit Sources(const recording::Recording& recording, ToLocal to_local = std::identity{});

  OnDisk on_disk(const std::string& path);
  /// As much of the file as the recording has, with each line in its place.
  [[nodiscard]] std::string text(const std::string& path) const;

 private:
  struct File {
    const recording::Source* whole = nullptr;
    std::map<std::int32_t, std::string_view> lines;
    std::optional<OnDisk> on_disk;
  };

  [[nodiscard]] bool matches(const File& file, std::string_view bytes) const;

  const recording::Recording& recording_;
  ToLocal to_local_;
  std::map<std::string, File> files_;
  std::size_t bytes_read_ = 0;
};

}  // namespace dapdbg::postmortem
