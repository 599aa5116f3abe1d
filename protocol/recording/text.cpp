#include "protocol/recording/text.hpp"

#include <array>
#include <bit>
#include <cstdio>

namespace dapdbg::recording {
namespace {

struct Character {
  char32_t code = 0;
  std::size_t bytes = 0;  ///< Zero if the text starts with no valid character.
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) return {lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
  char32_t code = lead & (0x7fU >> bytes);
  for (const char each : text.substr(1, bytes - 1)) {
    const auto byte = static_cast<unsigned char>(each);
    if (std::countl_one(byte) != 1) return {};
    code = (code << 6) | (byte & 0x3fU);
  }
  constexpr std::array<char32_t, 5> kLeast{0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  if (code < kLeast.at(bytes) || is_surrogate || code > 0x10ffff) return {};
  return {code, bytes};
}

bool is_control(char32_t code) {
  return (code < 0x20 && code != '\t' && code != '\n') || (code >= 0x7f && code <= 0x9f) ||
         (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

std::string spelled(char32_t code) {
  std::array<char, 16> text{};
  std::snprintf(text.data(), text.size(), code > 0xff ? "\\u%04x" : "\\x%02x", unsigned{code});
  return text.data();
}

std::string escaped(std::string_view bytes, bool spells_controls) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const Character next = first_character(bytes);
    if (next.bytes == 0) {
      text += spelled(static_cast<unsigned char>(bytes.front()));
    } else if (spells_controls && is_control(next.code)) {
      text += spelled(next.code);
    } else {
      text.append(bytes.data(), next.bytes);
    }
    bytes.remove_prefix(next.bytes == 0 ? 1 : next.bytes);
  }
  return text;
}

}  // namespace

std::string as_utf8(std::string_view bytes) { return escaped(bytes, false); }

std::string printable(std::string_view bytes) { return escaped(bytes, true); }

}  // namespace dapdbg::recording
