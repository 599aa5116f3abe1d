#include "protocol/pydevd/line.hpp"

#include <algorithm>

#include "protocol/pydevd/fields.hpp"
#include "protocol/pydevd/quoting.hpp"

namespace dapdbg::pydevd {
namespace {

Line parse_line(std::string_view text) {
  Fields fields(text);
  try {
    const auto command = Command{fields.number("command")};
    const auto sequence = Sequence{fields.number("sequence number")};
    return {sequence, {command, std::string(fields.rest())}};
  } catch (const FieldError& error) {
    throw FramingError(std::string("not a line of pydevd's protocol: ") + error.what());
  }
}

}  // namespace

void LineReader::feed(std::string_view bytes) {
  buffer_.erase(0, start_);
  searched_ -= start_;
  start_ = 0;
  buffer_.append(bytes);
}

std::optional<Line> LineReader::next() {
  while (true) {
    searched_ = std::min(buffer_.find('\n', searched_), buffer_.size());
    auto text = std::string_view(buffer_).substr(start_, searched_ - start_);
    if (text.ends_with('\r')) text.remove_suffix(1);
    if (text.size() > kMaxLineBytes) {
      throw FramingError("a line is longer than the limit of " + std::to_string(kMaxLineBytes) +
                         " bytes");
    }
    if (searched_ == buffer_.size()) return std::nullopt;
    start_ = ++searched_;
    if (!text.empty()) return parse_line(text);
  }
}

std::string encode(Sequence sequence, const Message& message) {
  return std::to_string(static_cast<int>(message.command)) + '\t' +
         std::to_string(static_cast<int>(sequence)) + '\t' + quote_payload(message.payload) + '\n';
}

}  // namespace dapdbg::pydevd
