#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "protocol/link/queries.hpp"
#include "runtime/cpython/sampler/peek.h"
#include "runtime/engine/line_table.hpp"

/// The program's threads and stacks, as seen with no GIL and with no thread held up. The stack of a
/// thread that is running may be cut short.
namespace dapdbg::cpython::snapshot {

struct Frame {
  std::string name;
  std::string path;
  engine::Span span;
  const void* first_variable = nullptr;  ///< Only fit for a peek.
};

using State = link::ThreadState;

struct Thread {
  link::NativeThread id = link::kNoThread;
  State state = State::kBlocked;
  std::vector<Frame> frames;      ///< Innermost first, with the debugger's own among them.
  const void* address = nullptr;  ///< Of its `PyThreadState`, and only fit for a peek.
};

inline constexpr std::size_t kWholeStack = 4096;

/// The threads that have a Python frame. Empty if the system does not let a process read itself.
std::vector<Thread> take(std::size_t most_frames);

/// A `str` as UTF-8, or "" if the address holds none.
std::string read_string(const void* address);
engine::Span locate(const PeekedFrame& frame);

/// What `threading` and `multiprocessing` call the threads, from the objects that their outermost
/// frames run on. It needs their whole stacks. A loader's worker is named by its journal.
std::map<link::NativeThread, link::PythonNames> names_of(const std::vector<Thread>& threads);

}  // namespace dapdbg::cpython::snapshot
