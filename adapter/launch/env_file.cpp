#include "adapter/launch/env_file.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

namespace dapdbg::launch {
namespace {

using Text = std::u32string;
using TextView = std::u32string_view;
constexpr std::size_t kNowhere = TextView::npos;

/// Python's white space, less the line ends. Text pasted from a page often has a no-break space.
constexpr TextView kBlanks =
    U" \t\v\f\x1c\x1d\x1e\x1f\x85\xa0\x1680\x2000\x2001\x2002\x2003\x2004\x2005\x2006\x2007\x2008"
    U"\x2009\x200a\x2028\x2029\x202f\x205f\x3000";

bool is_blank(char32_t letter) { return kBlanks.find(letter) != kNowhere; }
bool is_space(char32_t letter) { return letter == U'\n' || is_blank(letter); }

// A path is the standard library's one converter between the two that is not deprecated.
std::string to_utf8(TextView text) { return std::filesystem::path(text).string(); }

std::optional<Text> from_utf8(std::string_view bytes) {
  try {
    Text text = std::filesystem::path(std::u8string(bytes.begin(), bytes.end())).u32string();
    // Before GCC 13 it lets surrogates through.
    const auto is_surrogate = [](char32_t letter) { return letter >= 0xD800 && letter <= 0xDFFF; };
    if (std::ranges::none_of(text, is_surrogate)) return text;
    return std::nullopt;
  } catch (const std::filesystem::filesystem_error&) {
    return std::nullopt;
  }
}

/// The text with no byte order mark, and with `\n` for each kind of line end.
Text decode(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  Text text;
  for (std::size_t number = 1; !bytes.empty(); ++number) {
    const std::string_view line = bytes.substr(0, bytes.find_first_of("\r\n"));
    const std::optional<Text> letters = from_utf8(line);
    // No variable can hold a NUL, and half of a UTF-16 file's bytes are one.
    if (!letters || line.find('\0') != kNowhere) {
      throw std::runtime_error("line " + std::to_string(number) +
                               " is not UTF-8 text. Save the file as UTF-8.");
    }
    text += *letters;
    bytes.remove_prefix(line.size());
    if (bytes.empty()) break;
    bytes.remove_prefix(bytes.starts_with("\r\n") ? 2 : 1);
    text += U'\n';
  }
  return text;
}

Text unescape(TextView quoted, char32_t quote) {
  constexpr TextView kWritten = U"\\'\"abfnrtv";
  constexpr TextView kMeant = U"\\'\"\a\b\f\n\r\t\v";
  const TextView known = quote == U'"' ? kWritten : kWritten.substr(0, 2);
  Text text;
  for (; !quoted.empty(); quoted.remove_prefix(1)) {
    const bool is_escape = quoted[0] == U'\\' && known.find(quoted[1]) != kNowhere;
    if (is_escape) quoted.remove_prefix(1);
    text += is_escape ? kMeant[known.find(quoted[0])] : quoted[0];
  }
  return text;
}

/// A comment has no name, and a name alone has no value.
struct Statement {
  Text name;
  std::optional<Text> value;
};

class StatementReader {
 public:
  explicit StatementReader(TextView text) : rest_(text) {}

  /// Moves to the next statement, if there is one.
  bool advance() {
    take_while(is_space);
    return !rest_.empty();
  }

  [[nodiscard]] std::size_t line() const { return line_; }

  /// Nothing if it is malformed. The rest of the line on which that showed is then passed over.
  std::optional<Statement> read() {
    std::optional<Statement> statement = read_assignment();
    take_while(is_blank);
    const TextView tail = take_line();
    return tail.empty() || tail.starts_with(U'#') ? statement : std::nullopt;
  }

 private:
  std::optional<Statement> read_assignment() {
    constexpr TextView kExport = U"export";
    if (rest_.starts_with(kExport) && rest_.size() > kExport.size() &&
        is_blank(rest_[kExport.size()])) {
      take(kExport.size());
      take_while(is_blank);
    }
    if (rest_.starts_with(U'#')) return Statement{};
    const Text name(read_name());
    if (name.empty()) return std::nullopt;
    take_while(is_blank);
    if (!rest_.starts_with(U'=')) return Statement{name, std::nullopt};
    take(1);
    if (!take_while(is_blank).empty() && rest_.starts_with(U'#')) return Statement{name, Text()};
    const bool is_quoted = rest_.starts_with(U'"') || rest_.starts_with(U'\'');
    std::optional<Text> value = is_quoted ? read_quoted() : read_bare();
    if (!value || name.find(U'=') != kNowhere) return std::nullopt;
    return Statement{name, std::move(value)};
  }

  TextView read_name() {
    if (!rest_.starts_with(U'\'')) {
      return take_while([](char32_t it) { return it != U'=' && it != U'#' && !is_space(it); });
    }
    const std::size_t end = rest_.find(U'\'', 1);
    return end == kNowhere ? TextView() : take(end + 1).substr(1, end - 1);
  }

  std::optional<Text> read_quoted() {
    const char32_t quote = rest_[0];
    for (std::size_t at = 1; at < rest_.size(); at += rest_[at] == U'\\' ? 2U : 1U) {
      if (rest_[at] == quote) return unescape(take(at + 1).substr(1, at - 1), quote);
    }
    return std::nullopt;
  }

  Text read_bare() {
    const TextView line = take_line();
    const auto begins_comment = [](char32_t first, char32_t second) {
      return is_blank(first) && second == U'#';
    };
    const TextView value(line.begin(), std::ranges::adjacent_find(line, begins_comment));
    return Text(value.substr(0, value.find_last_not_of(kBlanks) + 1));
  }

  TextView take(std::size_t count) {
    const TextView taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    line_ += static_cast<std::size_t>(std::ranges::count(taken, U'\n'));
    return taken;
  }

  TextView take_while(bool (*test)(char32_t)) {
    return take(static_cast<std::size_t>(std::ranges::find_if_not(rest_, test) - rest_.begin()));
  }

  /// Leaves the line's end.
  TextView take_line() { return take(rest_.find(U'\n')); }

  TextView rest_;
  std::size_t line_ = 1;
};

/// Replaces each `${NAME}` and `${NAME:-default}`. Any other `$` stands for itself.
std::string interpolate(std::string_view value, const os::Environment& known) {
  std::string text;
  while (!value.empty()) {
    const std::size_t end = value.starts_with("${") ? value.find('}') : kNowhere;
    const std::string_view inside = end == kNowhere ? "" : value.substr(2, end - 2);
    const std::string_view name = inside.substr(0, inside.find(':'));
    const std::string_view modifier = inside.substr(name.size());
    if (end == kNowhere || !(modifier.empty() || modifier.starts_with(":-"))) {
      text += value[0];
      value.remove_prefix(1);
      continue;
    }
    if (const auto found = known.find(std::string(name)); found != known.end()) {
      text += found->second;
    } else if (!modifier.empty()) {
      text += modifier.substr(2);
    }
    value.remove_prefix(end + 1);
  }
  return text;
}

}  // namespace

EnvFile parse_env_file(std::string_view bytes, const os::Environment& outer) {
  const Text text = decode(bytes);
  EnvFile file;
  os::Environment known = outer;
  for (StatementReader reader(text); reader.advance();) {
    const std::size_t line = reader.line();
    const std::optional<Statement> statement = reader.read();
    if (!statement) {
      file.bad_lines.push_back(line);
    } else if (const std::string name = to_utf8(statement->name); statement->value) {
      file.variables[name] = interpolate(to_utf8(*statement->value), known);
      known[name] = file.variables[name];
    } else if (!name.empty()) {
      file.variables.erase(name);
      known[name].clear();
    }
  }
  return file;
}

}  // namespace dapdbg::launch
