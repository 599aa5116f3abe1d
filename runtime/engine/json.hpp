#pragma once

#include <string>
#include <vector>

/// Writes the little JSON that the runtime needs when no Python can run. It links no JSON library.
namespace dapdbg::engine::json {

inline std::string quote(const std::string& text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string json = "\"";
  for (const unsigned char byte : text) {
    if (byte < ' ' || byte == '"' || byte == '\\') {
      json += std::string("\\u00") + kDigits[byte >> 4U] + kDigits[byte & 15U];
    } else {
      json += static_cast<char>(byte);
    }
  }
  return json + "\"";
}

inline std::string join(char opening, const std::vector<std::string>& parts, char closing) {
  std::string json(1, opening);
  for (const std::string& part : parts) json += (json.size() > 1 ? "," : "") + part;
  return json + closing;
}

inline std::string list(const std::vector<std::string>& items) { return join('[', items, ']'); }
inline std::string object(const std::vector<std::string>& members) {
  return join('{', members, '}');
}
inline std::string member(const char* name, const std::string& json) {
  return quote(name) + ":" + json;
}
inline std::string member(const char* name, int number) {
  return member(name, std::to_string(number));
}

}  // namespace dapdbg::engine::json
