#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace dapdbg::framing {

inline constexpr std::size_t kMaxHeaderBytes = 4096;
inline constexpr std::size_t kMaxBodyBytes = std::size_t{16} << 20;

/// Splits a byte stream into the bodies of `Content-Length` messages, as DAP frames them.
class ContentLengthReader {
 public:
  void feed(std::string_view bytes);

  /// The next whole body. Nothing means that more bytes are needed, unless `error` says otherwise.
  std::optional<std::string> next();

  /// Why the stream cannot be read any further, or empty. Framing has no way to resynchronize.
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  void read_header();
  void read_header_line(std::string_view line);

  std::string buffer_;
  std::size_t consumed_ = 0;
  std::size_t header_bytes_ = 0;
  std::optional<std::size_t> length_;
  bool in_body_ = false;
  std::string error_;
};

std::string with_content_length(std::string_view body);

}  // namespace dapdbg::framing
