#include "protocol/pydevd/quoting.hpp"

namespace dapdbg::pydevd {
namespace {

bool is_alphanumeric(char c) {
  return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
}

std::string percent_encode(std::string_view text, std::string_view also_safe) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string encoded;
  encoded.reserve(text.size());
  for (const char c : text) {
    if (is_alphanumeric(c) || also_safe.find(c) != std::string_view::npos) {
      encoded += c;
    } else {
      const auto byte = static_cast<unsigned char>(c);
      encoded += {'%', kDigits[byte / kDigits.size()], kDigits[byte % kDigits.size()]};
    }
  }
  return encoded;
}

std::string replace_marker(std::string_view text, std::string_view marker, char replacement) {
  std::string replaced;
  for (auto at = text.find(marker); at != std::string_view::npos; at = text.find(marker)) {
    replaced.append(text.substr(0, at)) += replacement;
    text.remove_prefix(at + marker.size());
  }
  return replaced.append(text);
}

}  // namespace

std::string quote_payload(std::string_view payload) {
  return percent_encode(payload, "-._/ =<>\"\t");
}

std::string quote_value(std::string_view value) { return percent_encode(value, "-._/ ="); }

std::string escape_xml(std::string_view value) {
  constexpr std::string_view kNeedsReference = "&<>\"\t\n\r";
  std::string escaped;
  for (const char c : value) {
    if (kNeedsReference.find(c) != std::string_view::npos) {
      escaped += "&#" + std::to_string(static_cast<int>(c)) + ';';
    } else if (static_cast<unsigned char>(c) < ' ') {
      escaped += "\uFFFD";  // XML has no way to write the other control characters.
    } else {
      escaped += c;
    }
  }
  return escaped;
}

std::string unescape_code(std::string_view field) { return replace_marker(field, "@LINE@", '\n'); }

std::string unescape_field(std::string_view field) {
  const auto lines = replace_marker(unescape_code(field), "@_@NEW_LINE_CHAR@_@", '\n');
  return replace_marker(lines, "@_@TAB_CHAR@_@", '\t');
}

}  // namespace dapdbg::pydevd
