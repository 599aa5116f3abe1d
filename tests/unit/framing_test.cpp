#include <doctest/doctest.h>

#include "protocol/framing/content_length.hpp"
#include "protocol/framing/text.hpp"

using namespace dapdbg::framing;

namespace {

std::string error_for(const std::string& bytes) {
  ContentLengthReader reader;
  reader.feed(bytes);
  CHECK(!reader.next());
  return reader.error();
}

}  // namespace

TEST_CASE("messages are found however the bytes arrive") {
  const std::string stream = with_content_length("{}") + "content-length:3\nX-Other: 1\n\nabc";
  ContentLengthReader reader;
  std::vector<std::string> bodies;
  for (const char byte : stream) {
    reader.feed({&byte, 1});
    while (auto body = reader.next()) bodies.push_back(*body);
  }
  CHECK(bodies == std::vector<std::string>{"{}", "abc"});
}

TEST_CASE("a stream that is not DAP is refused with its cause") {
  CHECK(error_for("POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}").starts_with("this is not"));
  CHECK(error_for("Content-Length: -1\r\n\r\n").ends_with("not a number of bytes"));
  CHECK(error_for("Content-Length: 99999999999\r\n\r\n").starts_with("the message is larger"));
  CHECK(error_for(std::string(kMaxHeaderBytes, 'x')).starts_with("the header is longer"));
}

TEST_CASE("output is never cut inside a character") {
  Utf8Joiner joiner;
  CHECK(joiner.feed("a\xF0\x9F") == "a");
  CHECK(joiner.feed("\x98").empty());
  CHECK(joiner.feed("\x80\xC3") == "😀");
  CHECK(joiner.finish() == "\xC3");
}
