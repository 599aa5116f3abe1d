#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace dapdbg::core {

/// Which hits of a breakpoint count: `5` or `==5` the fifth, `%5` every fifth, `>5`, `>=5`, `<5`
/// and `<=5` as they read. The empty condition lets every hit through.
class HitCondition {
 public:
  static std::optional<HitCondition> parse(std::string_view text);

  /// Hits count from 1.
  [[nodiscard]] bool admits(std::uint64_t hit) const;

 private:
  enum class Test : std::uint8_t { kAtLeast, kAbove, kAtMost, kBelow, kEqual, kMultiple };
  Test test_ = Test::kAtLeast;
  std::uint64_t count_ = 0;
};

}  // namespace dapdbg::core
