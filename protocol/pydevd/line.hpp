// The framing of pydevd's protocol: one message a line, `command TAB sequence TAB payload`.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "protocol/pydevd/command.hpp"

namespace dapdbg::pydevd {

/// The longest line accepted from the IDE, without its line ending.
inline constexpr std::size_t kMaxLineBytes = std::size_t{16} << 20U;

/// The peer does not speak this protocol, and the connection cannot go on.
class FramingError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The IDE numbers its requests 1, 3, 5..., a reply repeats that number, and events are even.
enum class Sequence : int {};

struct Message {
  Command command{};
  std::string payload;
};

struct Line {
  Sequence sequence{};
  Message message;
};

/// Cuts the bytes that the IDE sends into lines. Its payloads are not percent-encoded.
class LineReader {
 public:
  void feed(std::string_view bytes);

  /// The next whole line, if it has arrived. Throws FramingError.
  std::optional<Line> next();

 private:
  std::string buffer_;
  std::size_t start_ = 0;     ///< Of the first line not yet returned.
  std::size_t searched_ = 0;  ///< No newline lies between start_ and here.
};

/// The bytes of one line for the IDE, with the payload percent-encoded.
std::string encode(Sequence sequence, const Message& message);

}  // namespace dapdbg::pydevd
