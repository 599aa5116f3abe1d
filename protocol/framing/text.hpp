#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dapdbg::framing {

std::string_view trim(std::string_view text);

/// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The whole of `text` as a decimal number that fits `Number`.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc{} || end != last) return std::nullopt;
  return value;
}

/// Joins the chunks of a UTF-8 stream so that no chunk ends inside a character.
class Utf8Joiner {
 public:
  std::string feed(std::string_view bytes);
  /// What is left at the end of the stream: the start of a character that never came.
  std::string finish();

 private:
  std::string partial_;
};

}  // namespace dapdbg::framing
