#include "runtime/engine/pace.hpp"

#include <doctest/doctest.h>

namespace dapdbg::engine {
namespace {

constexpr std::int64_t kMillisecond = 1'000'000;
constexpr std::int64_t kMinute = 60'000 * kMillisecond;

TEST_CASE("a profile looks less often as it ages, in a crowd, and where looks cost more") {
  Pace pace;
  CHECK(pace.interval(kMillisecond, 0) < pace.interval(kMinute, 0));
  CHECK(pace.interval(kMinute, 0) < pace.interval(kMinute, 255));
  for (int look = 0; look < 1000; ++look) pace.note_cost(kMillisecond / 2);
  CHECK(pace.interval(kMillisecond, 0) > 90 * kMillisecond);
}

TEST_CASE("a profile reads the journal before its ring is full") {
  Pace pace;
  pace.note_entries(16384, 12 * kMillisecond);
  CHECK(pace.interval(kMinute, 255) * 3 / 2 < 12 * kMillisecond);
}

}  // namespace
}  // namespace dapdbg::engine
