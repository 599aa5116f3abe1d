#include <doctest/doctest.h>

#include "protocol/link/address.hpp"
#include "protocol/link/codec.hpp"

using namespace dapdbg::link;

TEST_CASE("a message survives the link") {
  const ExceptionDetails sent{.type = "Outer",
                              .inner = {{.type = "Inner", .message = {"a\0b", 3}}}};
  Decoder<ToAdapter> decoder;
  decoder.feed(encode(Answer{-7, sent}));
  const auto answer = std::get<Answer>(decoder.next().value());
  CHECK(answer.id == -7);
  CHECK(std::get<ExceptionDetails>(answer.reply).inner.at(0).message == sent.inner[0].message);
  CHECK(!decoder.next());
  CHECK(!decoder.broken());
}

TEST_CASE("a frame that is too long, too deep or cut short breaks the link") {
  ExceptionDetails deep;
  for (int level = 0; level < kMaxNesting; ++level) deep = {.inner = {deep}};
  std::string short_frame = encode(ToAdapter(Applied{1}));
  short_frame[3] = 2;
  for (const std::string& bytes :
       {std::string("\x7f\0\0\0", 4), encode(Answer{1, deep}), short_frame}) {
    Decoder<ToAdapter> decoder;
    decoder.feed(bytes);
    CHECK(!decoder.next());
    CHECK(decoder.broken());
  }
}

TEST_CASE("addresses default to loopback") {
  CHECK(HostPort::parse("5678")->text() == "127.0.0.1:5678");
  CHECK(HostPort::parse(" gpu-3:0 ")->text() == "gpu-3:0");
  CHECK(HostPort::parse("[::1]:80")->host == "::1");
  for (const char* bad : {"", "host", "65536", "-1", "host:"}) CHECK(!HostPort::parse(bad));
}
