#include "runtime/cpython/stops/replay.hpp"

#include "runtime/cpython/state/stepping.hpp"
#include "runtime/cpython/stops/mute.hpp"
#include "runtime/os/threads.hpp"

namespace dapdbg::cpython::replay {
namespace {

/// Owned. Not a `Ref`, whose destructor would run without the GIL when the thread ends.
thread_local PyObject* under_way = nullptr;
thread_local bool stops = false;

}  // namespace

void begin(Ref request, bool stops_on_arrival) {
  if (under_way == nullptr) {
    mute_thread(1);
    ++detail::threads;
  }
  const Ref earlier(std::exchange(under_way, request.release()));
  stops = stops_on_arrival;
}

PyObject* detail::pending() { return under_way; }

void arrive() {
  const Ref request(std::exchange(under_way, nullptr));
  if (!request) return;
  const Exclusive exclusive;
  --detail::threads;
  mute_thread(-1);
  if (stops)
    stepping::stop_soon({.thread = os::this_thread(), .reason = link::StopReason::kRestart});
}

}  // namespace dapdbg::cpython::replay
