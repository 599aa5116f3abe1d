#include "adapter/launch/env_file.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "protocol/framing/text.hpp"

namespace dapdbg::launch {
namespace {

using framing::trim;
constexpr std::size_t kNowhere = std::string_view::npos;

std::string expand(std::string_view value, bool has_escapes, const os::Environment& environment) {
  std::string text;
  while (!value.empty()) {
    std::size_t used = 1;
    if (const std::size_t end = value.starts_with("${") ? value.find('}') : kNowhere;
        end != kNowhere) {
      const auto found = environment.find(std::string(value.substr(2, end - 2)));
      if (found != environment.end()) text += found->second;
      used = end + 1;
    } else if (has_escapes && value.size() > 1 && value[0] == '\\' &&
               std::string_view("n\"\\$").find(value[1]) != kNowhere) {
      text += value[1] == 'n' ? '\n' : value[1];
      used = 2;
    } else {
      text += value[0];
    }
    value.remove_prefix(used);
  }
  return text;
}

std::size_t closing_quote(std::string_view text) {
  for (std::size_t index = 1; index < text.size(); ++index) {
    if (text[index] == text[0]) return index;
    if (text[0] == '"' && text[index] == '\\') ++index;
  }
  return kNowhere;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace

void apply_env_text(std::string_view text, os::Environment& environment) {
  std::string whole(text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text);
  std::erase(whole, '\r');
  for (std::string_view rest = whole; !rest.empty();) {
    const auto fail = [&, start = whole.end() - std::ssize(rest)](const char* why) {
      const auto number = std::count(whole.begin(), start, '\n') + 1;
      return std::runtime_error("line " + std::to_string(number) + " " + why);
    };
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (trim(line).empty() || trim(line).starts_with('#')) {
      take_line(rest);
      continue;
    }
    const std::size_t equals = line.find('=');
    std::string_view name = trim(line.substr(0, equals));
    if (name.starts_with("export ")) name = trim(name.substr(name.find(' ')));
    if (equals == kNowhere || name.empty()) throw fail("is not NAME=VALUE");

    rest.remove_prefix(std::min(rest.find_first_not_of(" \t", equals + 1), rest.size()));
    std::string value;
    if (rest.starts_with('"') || rest.starts_with('\'')) {
      const std::size_t end = closing_quote(rest);
      if (end == kNowhere) throw fail("opens a quote that is never closed");
      const std::string_view quoted = rest.substr(1, end - 1);
      value = rest[0] == '"' ? expand(quoted, true, environment) : std::string(quoted);
      rest.remove_prefix(end);
      take_line(rest);
    } else {
      const std::string_view bare = take_line(rest);
      value = expand(trim(bare.substr(0, bare.find(" #"))), false, environment);
    }
    environment[std::string(name)] = std::move(value);
  }
}

bool apply_env_file(const std::string& path, os::Environment& environment) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return false;
  std::ostringstream text;
  text << file.rdbuf();
  try {
    apply_env_text(text.str(), environment);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot read " + path + ": " + error.what());
  }
  return true;
}

}  // namespace dapdbg::launch
