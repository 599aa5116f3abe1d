#include <doctest/doctest.h>

#include "adapter/core/hit_condition.hpp"
#include "adapter/core/path_map.hpp"

using namespace dapdbg;

namespace {

/// The hits from 1 to 6 that a condition admits, as digits.
std::string admitted(const char* text) {
  std::string hits;
  for (unsigned hit = 1; hit <= 6; ++hit) {
    if (core::HitCondition::parse(text).value().admits(hit)) hits += std::to_string(hit);
  }
  return hits;
}

}  // namespace

TEST_CASE("hit conditions") {
  CHECK(admitted("") == "123456");
  CHECK(admitted("5") == "5");
  CHECK(admitted(" == 5") == "5");
  CHECK(admitted(">4") == "56");
  CHECK(admitted(">=4") == "456");
  CHECK(admitted("<3") == "12");
  CHECK(admitted("% 3") == "36");
  for (const char* bad : {"%0", "five", ">", "1.5", "-1"}) CHECK(!core::HitCondition::parse(bad));
}

TEST_CASE("the longest root that matches whole folders wins, and a host's own comes first") {
  const core::PathMap map({{"/me/app", "/srv", ""},
                           {"/me/app/vendor", "/opt/vendor/", ""},
                           {"/me/app", ".", "gpu-2"},
                           {"C:\\Work", "/work", ""}});
  const link::Hello here{.host = "gpu-1", .folder = "/run"};
  CHECK(map.to_process("/me/app/a.py", here) == "/srv/a.py");
  CHECK(map.to_process("/me/app/vendor/a.py", here) == "/opt/vendor/a.py");
  CHECK(map.to_process("/me/application/a.py", here) == "/me/application/a.py");
  CHECK(map.to_process("/me/app/a.py", {.host = "gpu-2", .folder = "/run"}) == "/run/a.py");
  CHECK(map.to_process("c:\\work\\Sub\\a.py", here) == "/work/Sub/a.py");
  CHECK(map.to_client("/work/Sub/a.py", here) == "C:\\Work\\Sub\\a.py");
}

TEST_CASE("a root may be a file, a drive or a share, with either slash") {
  const link::Hello here{.folder = "/run"};
  const auto check = [&](const char* local_root, const char* remote_root, const char* local,
                         const char* remote) {
    const core::PathMap map({{local_root, remote_root, ""}});
    CHECK(map.to_process(local, here) == remote);
    CHECK(map.to_client(remote, here) == local);
  };
  check("/me/draft.py", "/srv/main.py", "/me/draft.py", "/srv/main.py");
  check("/me/draft.py", "/srv/main.py", "/me/draft.pyi", "/me/draft.pyi");
  check("/me/app/../lib/", "/", "/me/lib/a.py", "/a.py");
  check("C:/", "/mnt/c", R"(C:\work\a.py)", "/mnt/c/work/a.py");
  check(R"(C:\work/src/)", R"(/srv\src)", R"(C:\work\src\a.py)", "/srv/src/a.py");
  check(R"(\\host\share\)", ".", R"(\\host\share\sub\a.py)", "/run/sub/a.py");
  check("//host/share", "/srv", R"(\\host\share\a.py)", "/srv/a.py");
}
