#pragma once

#include <array>
#include <charconv>

#include "protocol/link/replies.hpp"

namespace dapdbg::link {

inline std::string_view file_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

inline std::string address_text(std::int64_t address) {
  std::array<char, 2 * sizeof address> digits{};
  const auto value = static_cast<std::uint64_t>(address);
  char* end = std::to_chars(digits.begin(), digits.end(), value, 16).ptr;
  return "0x" + std::string(digits.data(), end);
}

inline Frame native_frame(const SampledFrame& frame) {
  return {.name = frame.function,
          .path = frame.path,
          .line = frame.line,
          .label = frame.address == 0,
          .kind = frame.kind,
          .library = frame.library,
          .address = frame.address};
}

/// Such as "decode(char const*) (libcodec.so)", or "0x1f40 (libcodec.so)" with no symbol. Any other
/// frame has only its name.
inline std::string title_of(const Frame& frame) {
  if (frame.kind != FrameKind::kNative || frame.label) return frame.name;
  const std::string name = frame.name.empty() ? address_text(frame.address) : frame.name;
  return frame.library.empty() ? name : name + " (" + std::string(file_name(frame.library)) + ")";
}

}  // namespace dapdbg::link
