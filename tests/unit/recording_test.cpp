#include <doctest/doctest.h>

#include "protocol/recording/file.hpp"
#include "protocol/recording/text.hpp"

namespace {

namespace recording = dapdbg::recording;

recording::Recording with_local(recording::Variable variable) {
  recording::Recording made;
  auto& frame = made.processes.emplace_back().threads.emplace_back().frames.emplace_back();
  frame.scopes.push_back({.name = "Locals", .variables = {std::move(variable)}});
  return made;
}

const recording::Variable& local_in(const recording::Recording& read) {
  return read.processes.at(0).threads.at(0).frames.at(0).scopes.at(0).variables.at(0);
}

}  // namespace

TEST_CASE("a recording comes back as it was written") {
  recording::Recording made =
      with_local({.name = "x", .array = {{.blob = "arrays/0", .dtype = "int16", .shape = {1, 2}}}});
  made.manifest = {.host = "é", .rank = 0, .started = 1.5, .written = 1'800'000'000.25};
  made.cause = {.kind = recording::kind::kCrash, .fault_address = UINT64_MAX};
  made.replay = {R"({"seed":[1,null]})"};
  made.blobs = {
      {"arrays/0", std::string("\0\xff\0\1", 4)}, {"a", ""}, {"b", std::string(1e5, 'b')}};

  const std::string bytes = encode(made);
  const recording::Recording read = recording::decode(bytes);
  CHECK(bytes.size() < 2000);
  CHECK(read.manifest.fields() == made.manifest.fields());
  CHECK(read.cause.fault_address == UINT64_MAX);
  CHECK_FALSE(read.cause.stalled_seconds);
  CHECK(read.replay.text == made.replay.text);
  CHECK(read.blobs == made.blobs);
  CHECK(local_in(read).array->shape == std::vector<std::int64_t>{1, 2});
}

TEST_CASE("bytes that are not UTF-8 survive as text") {
  const auto read = recording::decode(encode(with_local({.value = "caf\xe9 \xed\xb3\xa9 é \xc3"})));
  CHECK(local_in(read).value == R"(caf\xe9 \xed\xb3\xa9 é \xc3)");
  CHECK(recording::printable("\x1b[2J\r\xc2\x9b\xe2\x80\xae\tü\n") ==
        "\\x1b[2J\\x0d\\x9b\\u202e\tü\n");
}

TEST_CASE("no recording is written that would be refused") {
  recording::Variable deep;
  for (int level = 0; level < 64; ++level) deep = {.children = {deep}};
  CHECK_THROWS_WITH(encode(with_local(deep)), doctest::Contains("more than 128 levels"));

  recording::Recording made =
      with_local({.name = "x", .array = {{.blob = "x", .dtype = "float32", .shape = {2}}}});
  CHECK_THROWS_WITH(encode(made), doctest::Contains("no blob `x`"));
  made.blobs["x"] = "1234";
  CHECK_THROWS_WITH(encode(made), doctest::Contains("does not fit its shape"));
  made.blobs = {{"x", "12345678"}, {"../y", ""}};
  CHECK_THROWS_WITH(encode(made), doctest::Contains("no name for a blob"));
}
