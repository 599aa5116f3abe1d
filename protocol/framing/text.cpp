#include "protocol/framing/text.hpp"

#include <bit>
#include <utility>

namespace dapdbg::framing {

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kBlank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlank) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string Utf8Joiner::feed(std::string_view bytes) {
  std::string text = finish().append(bytes);
  for (std::size_t tail = 1; tail <= 3 && tail <= text.size(); ++tail) {
    // The leading ones of a character's first byte count its bytes; a later byte has just one.
    const auto byte = static_cast<unsigned char>(text[text.size() - tail]);
    const auto ones = static_cast<std::size_t>(std::countl_one(byte));
    if (ones == 1) continue;
    if (ones > tail && ones <= 4) {
      partial_ = text.substr(text.size() - tail);
      text.resize(text.size() - tail);
    }
    break;
  }
  return text;
}

std::string Utf8Joiner::finish() { return std::exchange(partial_, {}); }

}  // namespace dapdbg::framing
