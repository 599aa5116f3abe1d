#include "protocol/recording/json.hpp"

namespace dapdbg::recording {

/// Parsed JSON can take a hundred times the memory of its text, and is walked by recursion. So it
/// is measured first. Text that is not JSON gives some count, and the parser then refuses it.
void check_json_limits(std::string_view text, const std::string& name) {
  const auto check = [&](std::size_t count, std::size_t most, const char* what) {
    if (count <= most) return;
    throw Error("it is too large: " + name + " has more than " + std::to_string(most) + " " + what);
  };
  check(text.size(), kMostJsonBytes, "bytes");
  std::size_t depth = 0;
  std::size_t containers = 0;
  std::size_t values = 0;
  bool is_in_string = false;
  bool is_escaped = false;
  for (const char each : text) {
    if (is_in_string) {
      is_in_string = is_escaped || each != '"';
      is_escaped = !is_escaped && each == '\\';
    } else if (each == '"') {
      is_in_string = true;
    } else if (each == '{' || each == '[') {
      check(++depth, kMostJsonDepth, "levels");
      check(++containers, kMostJsonContainers, "objects and lists");
    } else if ((each == '}' || each == ']') && depth > 0) {
      --depth;
    } else if (each == ',') {
      check(++values, kMostJsonValues, "values");
    }
  }
}

Json parse_json(std::string_view text, const std::string& name) {
  check_json_limits(text, name);
  Json json = Json::parse(text, nullptr, false);
  if (json.is_discarded()) throw Error("it is damaged: " + name + " is not JSON");
  return json;
}

}  // namespace dapdbg::recording
