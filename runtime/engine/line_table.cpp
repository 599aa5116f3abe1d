#include "runtime/engine/line_table.hpp"

#include <sys/stat.h>

#include <cctype>
#include <cstdint>

#include "protocol/framing/text.hpp"
#include "runtime/os/files.hpp"

namespace dapdbg::engine {
namespace {

constexpr off_t kLargestSource = off_t{4} << 20;
constexpr std::size_t kLongestCallee = 120;

/// Yields zeros past the end.
struct Reader {
  std::string_view rest;

  int byte() {
    if (rest.empty()) return 0;
    const auto value = static_cast<std::uint8_t>(rest.front());
    rest.remove_prefix(1);
    return value;
  }
  int number() {
    int value = 0;
    for (int shift = 0; shift < 24; shift += 6) {
      const int chunk = byte();
      value |= (chunk & 63) << shift;
      if ((chunk & 64) == 0) break;
    }
    return value;
  }
  int signed_number() {
    const int value = number();
    return (value & 1) != 0 ? -(value >> 1) : value >> 1;
  }
};

/// CPython describes the forms in InternalDocs/code_objects.md.
Span read_entry(Reader& table, int form, int line) {
  constexpr int kOneLine = 10;
  constexpr int kNoColumns = 13;
  constexpr int kLong = 14;
  Span span{.line = line, .end_line = line};
  if (form < kOneLine) {
    const int columns = table.byte();
    span.column = (form * 8) + (columns >> 4);
    span.end_column = span.column + (columns & 15);
  } else if (form < kNoColumns) {
    span.line = span.end_line = line + form - kOneLine;
    span.column = table.byte();
    span.end_column = table.byte();
  } else if (form <= kLong) {
    span.line = span.end_line = line + table.signed_number();
    if (form == kLong) {
      span.end_line += table.number();
      span.column = table.number() - 1;
      span.end_column = table.number() - 1;
    }
  }
  return span;
}

bool is_plausible(int line) { return line > -(1 << 28) && line < (1 << 28); }

std::string read_source(const std::string& path) {
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size > kLargestSource)
    return "";
  const std::string text = os::read_file(path).value_or("");
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

/// `a.b(c).d` of `a.b(c).d(e)`. Anything else that ends in a bracket, such as `a + f(b)`, has an
/// operator or a space outside its brackets.
std::string_view callee_in(std::string_view text) {
  if (!text.ends_with(')')) return {};
  std::size_t last_opening = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto letter = static_cast<unsigned char>(text[at]);
    if (letter == '(' || letter == '[') {
      if (depth++ == 0) last_opening = at;
    } else if (letter == ')' || letter == ']') {
      --depth;
    } else if (depth == 0 && std::isalnum(letter) == 0 && letter != '_' && letter != '.' &&
               letter < 0x80) {
      return {};
    }
  }
  return last_opening <= kLongestCallee ? text.substr(0, last_opening) : std::string_view();
}

}  // namespace

Span find_span(std::string_view table, int first_line, int instruction) {
  Reader reader{table};
  Span span{.line = first_line};
  for (int end = 0; end <= instruction && !reader.rest.empty() && is_plausible(span.line);) {
    const int head = reader.byte();
    end += (head & 7) + 1;
    span = read_entry(reader, (head >> 3) & 15, span.line);
  }
  return span;
}

Span find_line(std::string_view table, int first_line, int instruction) {
  Reader reader{table};
  int line = first_line;
  for (int end = 0; end / 2 <= instruction && !reader.rest.empty() && is_plausible(line);) {
    end += reader.byte();
    if (const auto change = static_cast<std::int8_t>(reader.byte()); change != INT8_MIN)
      line += change;
  }
  return {.line = line, .end_line = line};
}

std::string callee_at(const std::string& path, const Span& span) {
  if (span.column < 0 || span.end_column < 0 || span.line < 1 || span.end_line < span.line)
    return "";
  const std::string source = read_source(path);
  const std::vector<std::string_view> lines = framing::split(source, '\n');
  if (span.end_line > std::ssize(lines)) return "";
  const auto offset = [&](int line, int column) {
    return static_cast<std::size_t>(lines[static_cast<std::size_t>(line - 1)].data() -
                                    source.data() + column);
  };
  const std::size_t begin = offset(span.line, span.column);
  const std::size_t end = offset(span.end_line, span.end_column);
  if (begin > end || end > source.size()) return "";
  return std::string(callee_in(std::string_view(source).substr(begin, end - begin)));
}

}  // namespace dapdbg::engine
