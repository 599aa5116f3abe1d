#include <doctest/doctest.h>

#include <random>

#include "tests/fuzz/parsers.hpp"

namespace {

/// Changes, removes or copies a few bytes.
void mutate(std::string& text, std::minstd_rand& random) {
  const std::size_t at = random() % (text.size() + 1);
  const std::size_t length = random() % 4;
  if (random() % 2 == 0) {
    text.replace(at, length, random() % 2, static_cast<char>(random()));
  } else {
    text.insert(at, text.substr(random() % (text.size() + 1), length));
  }
}

}  // namespace

TEST_CASE("every parser keeps its properties on damaged input") {
  for (const dapdbg::fuzz::Parser& parser : dapdbg::fuzz::parsers()) {
    INFO(std::string(parser.name));
    for (const std::string& sample : parser.samples) {
      CHECK(parser.check(sample));
      for (unsigned seed = 1; seed <= 200; ++seed) {
        INFO(seed);
        std::minstd_rand random(seed);
        std::string input = sample;
        for (int round = 0; round < 5; ++round) {
          mutate(input, random);
          REQUIRE_NOTHROW(parser.check(input));
        }
      }
    }
  }
}
