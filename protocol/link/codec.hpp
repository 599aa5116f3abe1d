#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "protocol/link/messages.hpp"

/// A frame is a 32-bit big-endian length and then one message: its fields in order, integers in
/// four or eight bytes, strings and lists after their length, variants and optionals after a tag
/// byte.
namespace dapdbg::link {

inline constexpr std::size_t kMaxFrameBytes = std::size_t{64} << 20;
/// For the first frame, which comes from a peer that is not yet trusted.
inline constexpr std::size_t kMaxHelloBytes = std::size_t{16} << 10;
inline constexpr int kMaxNesting = 64;

/// The first frame is short, so a link starts with a zero byte, which no text protocol does.
inline bool starts_link(std::string_view bytes) { return bytes.starts_with('\0'); }

std::string encode(const ToAdapter& message);
std::string encode(const ToRuntime& message);

/// Reads `ToAdapter` or `ToRuntime` messages from a byte stream.
template <typename Message>
class Decoder {
 public:
  explicit Decoder(std::size_t limit = kMaxFrameBytes) : limit_(limit) {}

  void feed(std::string_view bytes);
  /// The next whole message. Nothing means that more bytes are needed, unless `broken`.
  std::optional<Message> next();
  void set_limit(std::size_t limit) { limit_ = limit; }
  [[nodiscard]] bool broken() const { return broken_; }

 private:
  std::string buffer_;
  std::size_t consumed_ = 0;
  std::size_t limit_;
  bool broken_ = false;
};

extern template class Decoder<ToAdapter>;
extern template class Decoder<ToRuntime>;

}  // namespace dapdbg::link
