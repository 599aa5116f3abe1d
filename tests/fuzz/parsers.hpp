#pragma once

#include <string>
#include <string_view>
#include <vector>

/// What must hold for every parser of ours, whatever it is given. libFuzzer searches for an input
/// that breaks a property, and the unit tests try seeded mutations of the same samples.
namespace dapdbg::fuzz {

struct Parser {
  std::string_view name;
  /// Returns whether the input was well formed. Throws `std::logic_error` if a property is broken.
  bool (*check)(std::string_view input);
  std::vector<std::string> samples;  ///< Well formed.
};

const std::vector<Parser>& parsers();

}  // namespace dapdbg::fuzz
