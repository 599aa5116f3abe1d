#include "runtime/engine/pace.hpp"

#include <doctest/doctest.h>

namespace {

using dapdbg::engine::Pace;

constexpr std::int64_t kOneMillisecond = 1'000'000;
constexpr std::int64_t kOneMinute = 60'000 * kOneMillisecond;

TEST_CASE("a profile looks less often as it ages, in a crowd, and where looks cost more") {
  Pace pace;
  Pace in_crowd;
  in_crowd.note_worker(255);
  CHECK(pace.interval(kOneMillisecond) < pace.interval(kOneMinute));
  CHECK(pace.interval(kOneMinute) < in_crowd.interval(kOneMinute));
  CHECK(pace.is_walk_due(kOneMinute));
  CHECK_FALSE(in_crowd.is_walk_due(kOneMinute));
  for (int look = 0; look < 1000; ++look) pace.note_cost(kOneMillisecond / 2);
  CHECK(pace.interval(kOneMillisecond) > 25 * kOneMillisecond);
}

TEST_CASE("page tables are walked often only while shared pages dwindle") {
  constexpr std::int64_t kMegabyte = 1 << 20;
  for (const std::int64_t left : {300 * kMegabyte, 250 * kMegabyte}) {
    Pace pace;
    pace.note_walk(2000 * kOneMillisecond, 10 * kOneMillisecond, 300 * kMegabyte);
    pace.note_walk(3000 * kOneMillisecond, 10 * kOneMillisecond, left);
    CHECK(pace.is_walk_due(5000 * kOneMillisecond) == (left < 300 * kMegabyte));
  }
}

TEST_CASE("a profile reads the journal before its ring is full") {
  Pace pace;
  pace.note_entries(16384, 12 * kOneMillisecond);
  CHECK(pace.interval(kOneMinute) * 3 / 2 < 12 * kOneMillisecond);
}

}  // namespace
