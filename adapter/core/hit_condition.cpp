#include "adapter/core/hit_condition.hpp"

#include <array>

#include "protocol/framing/text.hpp"

namespace dapdbg::core {

std::optional<HitCondition> HitCondition::parse(std::string_view text) {
  text = framing::trim(text);
  HitCondition condition;
  if (text.empty()) return condition;

  constexpr std::array<std::pair<std::string_view, Test>, 8> kPrefixes{{{">=", Test::kAtLeast},
                                                                        {">", Test::kAbove},
                                                                        {"<=", Test::kAtMost},
                                                                        {"<", Test::kBelow},
                                                                        {"==", Test::kEqual},
                                                                        {"=", Test::kEqual},
                                                                        {"%", Test::kMultiple},
                                                                        {"", Test::kEqual}}};
  for (const auto& [prefix, test] : kPrefixes) {
    if (!text.starts_with(prefix)) continue;
    const auto count =
        framing::parse_number<std::uint64_t>(framing::trim(text.substr(prefix.size())));
    if (!count || (test == Test::kMultiple && *count == 0)) break;
    condition.test_ = test;
    condition.count_ = *count;
    return condition;
  }
  return std::nullopt;
}

bool HitCondition::admits(std::uint64_t hit) const {
  switch (test_) {
    case Test::kAtLeast:
      return hit >= count_;
    case Test::kAbove:
      return hit > count_;
    case Test::kAtMost:
      return hit <= count_;
    case Test::kBelow:
      return hit < count_;
    case Test::kEqual:
      return hit == count_;
    case Test::kMultiple:
      return hit % count_ == 0;
  }
  return false;
}

}  // namespace dapdbg::core
