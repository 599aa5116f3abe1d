#include "runtime/cpython/sampler/snapshot.hpp"

#include "runtime/cpython/capi/internals.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "runtime/cpython/state/journal.hpp"
#include "runtime/os/memory.h"
#include "runtime/os/tasks.hpp"

namespace dapdbg::cpython::snapshot {
namespace {

// Freed memory can hold any size, and lists with no end.
constexpr std::size_t kMostThreads = 16384;
constexpr std::size_t kLongestName = 4096;
constexpr std::size_t kLongestLineTable = std::size_t{4} << 20;
constexpr int kMostReadings = 8;

std::string contents_of(const PeekedText& text, std::size_t longest) {
  if (text.length > longest) return "";
  std::string bytes(text.length * text.width, '\0');
  return dapdbg_read_memory(text.data, bytes.data(), bytes.size()) ? bytes : "";
}

void append_utf8(std::string& text, std::uint32_t letter) {
  // Python keeps a byte of a file name that is not UTF-8 as a lone surrogate.
  if (letter < 0x80 || (letter >= 0xDC80 && letter <= 0xDCFF)) {
    text += static_cast<char>(letter);
    return;
  }
  int tail = 1 + (letter >= 0x800 ? 1 : 0) + (letter >= 0x10000 ? 1 : 0);
  text += static_cast<char>((0xFF80U >> tail) | (letter >> (6 * tail)));
  while (tail-- > 0) text += static_cast<char>(0x80U | ((letter >> (6 * tail)) & 63U));
}

template <typename Letter>
std::string to_utf8(const std::string& bytes) {
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Letter)) {
    Letter letter = 0;
    std::memcpy(&letter, &bytes[at], sizeof letter);
    append_utf8(text, letter);
  }
  return text;
}

std::vector<Frame> read_frames(const void* address, std::size_t most) {
  std::vector<Frame> frames;
  PeekedFrame frame{};
  for (std::size_t seen = 0;
       seen < 2 * kWholeStack && frames.size() < most && dapdbg_peek_frame(address, &frame);
       ++seen, address = frame.caller) {
    if (!frame.is_python) continue;
    frames.push_back({read_string(frame.name), read_string(frame.filename), locate(frame),
                      frame.first_variable});
  }
  return frames;
}

/// A thread that runs may leave the calls that are being read, which cuts the stack short. So its
/// stack counts only once two readings have ended in the same function.
std::vector<Frame> read_stack(const void* thread, PeekedThread state, std::size_t most) {
  std::vector<Frame> frames = read_frames(state.frame, most);
  for (int tries = 1; tries < kMostReadings && frames.size() < most; ++tries) {
    const void* innermost = state.frame;
    if (!dapdbg_peek_thread(thread, &state) || (tries == 1 && state.frame == innermost)) break;
    std::vector<Frame> again = read_frames(state.frame, most);
    const bool agree = !frames.empty() && !again.empty() &&
                       frames.back().name == again.back().name &&
                       frames.back().path == again.back().path;
    frames = std::move(again);
    if (agree) break;
  }
  return frames;
}

State state_without_gil(link::NativeThread thread, const PeekedInterpreter& interpreter) {
  const os::Sleep sleep = os::sleep_of(thread);
  if (!sleep.is_asleep) return State::kRunsWithoutGil;
  const auto gil = reinterpret_cast<std::uintptr_t>(interpreter.gil);
  return sleep.futex - gil < interpreter.gil_size ? State::kAwaitsGil : State::kBlocked;
}

/// In a forked child, the frames that started its ancestors are further out.
std::string name_given_by(std::string_view module, const Thread& thread) {
  const auto start = std::ranges::find_if(thread.frames, [&](const Frame& frame) {
    return frame.name == "_bootstrap" && frame.path.ends_with(module);
  });
  if (start == thread.frames.end()) return "";
  return read_string(dapdbg_peek_attribute(start->first_variable, "_name"));
}

/// Such as "rank 1 · DataLoader worker 3", or empty.
std::string role_in_journal() {
  const link::journal::Journal* written = journal::own();
  if (written == nullptr) return "";
  const link::journal::Summary summary = link::journal::summarize(*written, 0);
  if (summary.name.empty() || !summary.rank) return summary.name;
  return "rank " + std::to_string(*summary.rank) + " · " + summary.name;
}

}  // namespace

std::string read_string(const void* address) {
  PeekedText text{};
  if (!dapdbg_peek_string(address, &text)) return "";
  const std::string bytes = contents_of(text, kLongestName);
  if (text.width == 4) return to_utf8<std::uint32_t>(bytes);
  return text.width == 2 ? to_utf8<std::uint16_t>(bytes) : to_utf8<std::uint8_t>(bytes);
}

engine::Span locate(const PeekedFrame& frame) {
  constexpr auto kFind = PY_MINOR_VERSION > 10 ? engine::find_span : engine::find_line;
  PeekedText table{};
  const bool has_table = dapdbg_peek_bytes(frame.line_table, &table);
  return kFind(has_table ? contents_of(table, kLongestLineTable) : "", frame.first_line,
               frame.instruction);
}

std::vector<Thread> take(std::size_t most_frames) {
  std::vector<Thread> threads;
  if (!dapdbg_layouts.frames) return threads;
  PeekedInterpreter interpreter{};
  dapdbg_peek_interpreter(&interpreter);
  PeekedThread state{};
  const void* address = interpreter.first_thread;
  for (std::size_t seen = 0; seen < kMostThreads && dapdbg_peek_thread(address, &state);
       ++seen, address = state.next) {
    std::vector<Frame> frames = read_stack(address, state, most_frames);
    const link::NativeThread id = frames.empty() ? 0 : os::task_of(state.pthread);
    if (id <= 0 || os::is_our_task(id)) continue;
    const bool holds = address == interpreter.gil_holder;
    threads.push_back({id, holds ? State::kHoldsGil : state_without_gil(id, interpreter),
                       std::move(frames), address});
  }
  std::ranges::reverse(threads);  // CPython lists the newest first.
  return threads;
}

std::map<link::NativeThread, link::PythonNames> names_of(const std::vector<Thread>& threads) {
  const auto main = std::ranges::find(threads, getpid(), &Thread::id);
  std::string process = role_in_journal();
  if (process.empty() && main != threads.end()) process = name_given_by("/process.py", *main);
  std::map<link::NativeThread, link::PythonNames> names;
  for (const Thread& thread : threads) {
    names[thread.id] = {process, name_given_by("/threading.py", thread)};
  }
  return names;
}

}  // namespace dapdbg::cpython::snapshot
