#include <doctest/doctest.h>

#include "runtime/engine/breakpoint_table.hpp"
#include "runtime/engine/line_visits.hpp"
#include "runtime/engine/source_files.hpp"

using namespace dapdbg::engine;

TEST_CASE("coming back to a line is told from starting it, frame by frame") {
  LineVisits visits({{.begin = 0, .end = 4},
                     {.begin = 10, .end = 14, .finishes = true},
                     {.begin = 20, .end = 24},
                     {.begin = 30, .end = 34, .restarts = true}});
  const int frame = 0;
  const int other = 0;
  CHECK(visits.arrive(&frame, 0));
  CHECK(visits.arrive(&other, 10));
  CHECK(!visits.arrive(&frame, 10));
  CHECK(visits.arrive(&frame, 20));
  CHECK(visits.arrive(&frame, 30));
  CHECK(visits.arrive(&frame, 0));
}

TEST_CASE("a function is named by any whole tail of its dotted name") {
  for (const char* name : {"load", "Images.load", "data.images.Images.load"}) {
    CHECK(names_function(name, "Images.load", "/app/data/images.py"));
  }
  CHECK(names_function("data.load", "load", "/app/data/__init__.py"));
  for (const char* name : {"oad", "Sounds.load", "images.load"}) {
    CHECK(!names_function(name, "Images.load", "/app/data/images.py"));
  }
}

TEST_CASE("files belong to the user, a library or the debugger") {
  SourceFiles files;
  files.set_layout({.package = "/env/site-packages/dapdbg", .libraries = {"/py/lib"}});
  const dapdbg::link::Config config{.rules = {{"*/site-packages/mine/*", true}}};
  const auto owner = [&](const char* name) { return files.owner(files.named(name), config); };
  CHECK(owner("/py/library/a.py") == Owner::kUser);
  CHECK(owner("/py/lib/json.py") == Owner::kLibrary);
  CHECK(owner("/env/site-packages/torch/a.py") == Owner::kLibrary);
  CHECK(owner("/env/site-packages/mine/a.py") == Owner::kUser);
  CHECK(owner("/env/site-packages/dapdbg/api.py") == Owner::kDebugger);
  CHECK(owner("<string>") == Owner::kLibrary);
}
