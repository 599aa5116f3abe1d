#include "tests/fuzz/parsers.hpp"

#include <stdexcept>

#include "adapter/core/hit_condition.hpp"
#include "adapter/launch/env_file.hpp"
#include "protocol/framing/content_length.hpp"
#include "protocol/link/address.hpp"
#include "protocol/link/codec.hpp"
#include "protocol/pydevd/fields.hpp"
#include "protocol/pydevd/requests.hpp"
#include "tests/fuzz/recordings.hpp"

namespace dapdbg::fuzz {
namespace {

using Messages = std::vector<std::string>;

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

/// The messages that `read` finds, which must not depend on where the network cut the stream.
template <typename Read>
Messages read_however_cut(std::string_view input, Read read) {
  Messages whole = read(std::vector{input});
  std::vector<std::string_view> pieces;
  for (std::size_t size = 1; !input.empty(); size = (size % 7) + 1) {
    pieces.push_back(input.substr(0, size));
    input.remove_prefix(pieces.back().size());
  }
  require(read(pieces) == whole, "a stream reads the same however it is cut");
  return whole;
}

Messages read_dap(const std::vector<std::string_view>& pieces) {
  framing::ContentLengthReader reader;
  Messages bodies;
  for (const std::string_view piece : pieces) {
    reader.feed(piece);
    while (auto body = reader.next()) bodies.push_back(*body);
  }
  return bodies;
}

bool check_framing(std::string_view input) {
  const std::string framed = framing::with_content_length(input);
  require(read_dap({framed}) == Messages{std::string(input)}, "any body survives framing");
  return !read_however_cut(input, read_dap).empty();
}

template <typename Message>
Messages read_link(const std::vector<std::string_view>& pieces) {
  link::Decoder<Message> decoder;
  Messages frames;
  for (const std::string_view piece : pieces) {
    decoder.feed(piece);
    while (auto message = decoder.next()) frames.push_back(link::encode(*message));
  }
  return frames;
}

template <typename Message>
bool check_direction(std::string_view input) {
  std::string written_back;
  for (const std::string& frame : read_however_cut(input, read_link<Message>)) {
    written_back += frame;
  }
  require(input.starts_with(written_back), "a message has one spelling");
  return !written_back.empty();
}

bool check_link(std::string_view input) {
  const bool is_for_adapter = check_direction<link::ToAdapter>(input);
  return check_direction<link::ToRuntime>(input) || is_for_adapter;
}

Messages link_samples() {
  const link::Config config{.rules = {{"*.py", true}},
                            .breakpoints = {{1, "/a.py", 2, "f", "x > 1", "{x}"}},
                            .filters = {{"raised", "KeyError"}}};
  return {link::encode(link::Hello{.token = "secret", .pid = 7, .host = "node"}),
          link::encode(link::Stopped{.thread = 7, .breakpoints = {1, 2}}),
          link::encode(link::Answer{1, link::Failure{"no"}}),
          link::encode(link::Question{1, 7, link::ThreadsQuery{{7, 8}}}),
          link::encode(config) + link::encode(link::Resume{7})};
}

/// The lines that are requests, as the adapter would write them.
Messages read_pydevd(const std::vector<std::string_view>& pieces) {
  pydevd::LineReader reader;
  Messages lines;
  try {
    for (const std::string_view piece : pieces) {
      reader.feed(piece);
      while (auto line = reader.next()) {
        try {
          pydevd::parse_request(line->message);
        } catch (const pydevd::FieldError&) {
          continue;
        }
        lines.push_back(pydevd::encode(line->sequence, line->message));
      }
    }
  } catch (const pydevd::FramingError&) {
    return lines;
  }
  return lines;
}

bool check_pydevd(std::string_view input) {
  const Messages lines = read_however_cut(input, read_pydevd);
  for (const std::string& line : lines) {
    require(line.find_first_of("\r\n") == line.size() - 1, "no payload breaks out of its line");
  }
  return !lines.empty();
}

bool check_hit_condition(std::string_view input) {
  const auto condition = core::HitCondition::parse(input);
  const auto padded = core::HitCondition::parse(" " + std::string(input) + "\r\n");
  require(condition.has_value() == padded.has_value(), "padding does not decide what is valid");
  if (!condition || !padded) return false;
  for (const std::uint64_t hit : {1UL, 2UL, 5UL, 10UL, UINT64_MAX}) {
    require(condition->admits(hit) == padded->admits(hit), "padding does not change the meaning");
  }
  return true;
}

std::optional<os::Environment> read_env(std::string_view text) {
  try {
    return launch::parse_env_file(text, {{"HOME", "/home"}}).variables;
  } catch (const std::runtime_error& error) {
    require(std::string_view(error.what()).starts_with("line "), "an error names its line");
    return std::nullopt;
  }
}

bool check_env_file(std::string_view input) {
  std::string from_windows = input.starts_with("\xEF\xBB\xBF") ? "" : "\xEF\xBB\xBF";
  for (const char letter : input) {
    if (letter == '\n' && !from_windows.ends_with('\r')) from_windows += '\r';
    from_windows += letter;
  }
  const auto environment = read_env(input);
  require(read_env(from_windows) == environment, "CRLF and a byte order mark change nothing");
  return environment.has_value();
}

bool check_address(std::string_view input) {
  const auto address = link::HostPort::parse(input);
  if (!address) return false;
  const auto again = link::HostPort::parse(address->text());
  require(again && again->port == address->port, "an address that was printed keeps its port");
  return true;
}

}  // namespace

const std::vector<Parser>& parsers() {
  static const std::vector<Parser> all{
      {"framing", check_framing, {"Content-Length: 2\r\n\r\n{}", "A: b\ncontent-length:0\n\n"}},
      {"link", check_link, link_samples()},
      {"pydevd",
       check_pydevd,
       {"501\t1\t1.1\tUNIX\r\n101\t3\t\n",
        "111\t5\tpython-line\t/a.py\t2\tNone\tALL\tx@_@NEW_LINE_CHAR@_@\tNone\n",
        "113\t7\tT\t7\tFRAME\tx + 1\t1\tname\n"}},
      {"hit_condition", check_hit_condition, {"5", ">= 10", "%3", "==18446744073709551615"}},
      {"env_file", check_env_file, {"# a\nexport A=${HOME}/b # c\nB=\"d\\n\n${A}\"\nC='e'\n"}},
      {"address", check_address, {"5678", "localhost:0", "[::1]:65535"}},
      recording_zip(),
      recording_json(),
  };
  return all;
}

}  // namespace dapdbg::fuzz
