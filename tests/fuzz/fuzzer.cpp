// The libFuzzer target for the parser that the program is named after: `fuzz_link` for "link".

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <stdexcept>

#include "tests/fuzz/parsers.hpp"

namespace {

const dapdbg::fuzz::Parser& chosen() {
  const std::string_view program = program_invocation_short_name;
  for (const dapdbg::fuzz::Parser& parser : dapdbg::fuzz::parsers()) {
    if (program.ends_with(parser.name)) return parser;
  }
  throw std::invalid_argument("this program is not named after a parser");
}

}  // namespace

extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

/// Starts from a sample now and then, so that no corpus needs to be kept.
std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
  constexpr unsigned kOneIn = 64;
  if (seed % kOneIn == 0) {
    const std::vector<std::string>& samples = chosen().samples;
    size = samples[seed / kOneIn % samples.size()].copy(reinterpret_cast<char*>(data), room);
  }
  return LLVMFuzzerMutate(data, size, room);
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen().check({reinterpret_cast<const char*>(data), size});
  return 0;
}
}
