#include "protocol/framing/content_length.hpp"

#include <algorithm>
#include <cctype>

#include "protocol/framing/text.hpp"

namespace dapdbg::framing {
namespace {

bool is_named(std::string_view name, std::string_view lower_case) {
  return std::ranges::equal(name, lower_case, [](unsigned char given, char wanted) {
    return std::tolower(given) == wanted;
  });
}

bool is_header_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-';
  });
}

}  // namespace

void ContentLengthReader::feed(std::string_view bytes) {
  if (!error_.empty()) return;
  buffer_.erase(0, consumed_);
  consumed_ = 0;
  buffer_.append(bytes);
}

std::optional<std::string> ContentLengthReader::next() {
  read_header();
  if (!error_.empty() || !in_body_ || !length_ || buffer_.size() - consumed_ < *length_) {
    return std::nullopt;
  }
  std::string body = buffer_.substr(consumed_, *length_);
  consumed_ += body.size();
  in_body_ = false;
  length_.reset();
  header_bytes_ = 0;
  return body;
}

void ContentLengthReader::read_header() {
  while (error_.empty() && !in_body_) {
    const std::string_view rest = std::string_view(buffer_).substr(consumed_);
    const std::size_t end = rest.find('\n');
    if (header_bytes_ + std::min(end, rest.size()) >= kMaxHeaderBytes) {
      error_ = "the header is longer than " + std::to_string(kMaxHeaderBytes) + " bytes";
    } else if (end == std::string_view::npos) {
      return;
    } else {
      consumed_ += end + 1;
      header_bytes_ += end + 1;
      read_header_line(trim(rest.substr(0, end)));
    }
  }
}

void ContentLengthReader::read_header_line(std::string_view line) {
  if (line.empty()) {
    in_body_ = length_.has_value();  // A blank line between two messages is let through.
    return;
  }
  // An HTTP request line fails here, so a web page cannot post a request to the debug port.
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos || !is_header_name(line.substr(0, colon))) {
    error_ = "this is not a DAP message: expected a Content-Length header";
    return;
  }
  if (!is_named(line.substr(0, colon), "content-length")) return;

  length_ = parse_number<std::size_t>(trim(line.substr(colon + 1)));
  if (!length_) {
    error_ = "Content-Length is not a number of bytes";
  } else if (*length_ > kMaxBodyBytes) {
    error_ = "the message is larger than the limit of " + std::to_string(kMaxBodyBytes) + " bytes";
  }
}

std::string with_content_length(std::string_view body) {
  std::string message = "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n";
  return message.append(body);
}

}  // namespace dapdbg::framing
