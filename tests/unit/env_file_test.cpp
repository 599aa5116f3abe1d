#include "adapter/launch/env_file.hpp"

#include <doctest/doctest.h>

using namespace dapdbg;

TEST_CASE("a .env file is read as people write it") {
  os::Environment environment{{"HOME", "/home/me"}};
  launch::apply_env_text(
      "\xEF\xBB\xBF# comment\r\n"
      "export DATA = ${HOME}/data  # note\r\n"
      "EMPTY=\n"
      "RAW='${HOME} #1'\n"
      "LINES=\"a\\n\\\"b\nc\"\n"
      "URL=http://host/?a=b#c",
      environment);
  CHECK(environment == os::Environment{{"HOME", "/home/me"},
                                       {"DATA", "/home/me/data"},
                                       {"EMPTY", ""},
                                       {"RAW", "${HOME} #1"},
                                       {"LINES", "a\n\"b\nc"},
                                       {"URL", "http://host/?a=b#c"}});
}

TEST_CASE("a malformed .env file names the line") {
  os::Environment environment;
  CHECK_THROWS_WITH(launch::apply_env_text("A=1\n\noops\n", environment),
                    "line 3 is not NAME=VALUE");
  CHECK_THROWS_WITH(launch::apply_env_text("A=\"1\n", environment),
                    "line 1 opens a quote that is never closed");
}
