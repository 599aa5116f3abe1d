#include "runtime/os/malloc_arena.hpp"

#include <link.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "runtime/os/memory.h"

namespace dapdbg::os {
namespace {

using Word = std::uintptr_t;

/// glibc counts the threads of an arena, and aborts if more leave than have come. The count is
/// under a lock of its own, so we add to it once, enough for every thread that we will ever start.
constexpr Word kOurShareOfThreads = Word{1} << ((sizeof(Word) * 8) - 2);

struct ArenaLayout {
  std::ptrdiff_t pointer;  ///< From a thread's `errno` to its `thread_arena`, in bytes.
  std::size_t count;       ///< From an arena's start to its `attached_threads`, in words.
};

char* own_errno() { return reinterpret_cast<char*>(&errno); }

void*& arena_of_this_thread(const ArenaLayout& layout) {
  return *reinterpret_cast<void**>(own_errno() + layout.pointer);
}

/// The calling thread's share of the C library's thread-local variables.
std::span<void*> libc_thread_locals() {
  std::span<void*> found;
  const auto visit = [](dl_phdr_info* library, std::size_t /*size*/, void* result) {
    char* start = static_cast<char*>(library->dlpi_tls_data);
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type != PT_TLS || start == nullptr || own_errno() < start ||
          own_errno() >= start + segment.p_memsz) {
        continue;
      }
      *static_cast<std::span<void*>*>(result) = {reinterpret_cast<void**>(start),
                                                 segment.p_memsz / sizeof(void*)};
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(visit, &found);
  return found;
}

/// Whether following the link at `index` from arena to arena comes back to `start`.
bool is_ring(const void* start, std::size_t index) {
  constexpr int kMostArenas = 1 << 16;
  const void* arena = start;
  for (int seen = 0; seen < kMostArenas; ++seen) {
    const Word* link = static_cast<const Word*>(arena) + index;
    if (!dapdbg_read_memory(link, static_cast<void*>(&arena), sizeof arena)) return false;
    if (arena == start) return true;
  }
  return false;
}

/// Where `attached_threads` is, if `candidate` is an arena. One has 127 bins of two links each, of
/// which the last is never used, and so points just before itself. Then come a bitmap of 16 bytes,
/// the link to the next arena, another link, and the count.
std::optional<std::size_t> find_thread_count(const void* candidate) {
  constexpr std::size_t kFirstPlaceOfLastBin = std::size_t{2} * 126;
  constexpr std::size_t kFromBinToNext = 2 + (16 / sizeof(Word));
  constexpr Word kMostThreads = Word{1} << 22;
  std::array<Word, kFirstPlaceOfLastBin + 32> words{};
  if (!dapdbg_read_memory(candidate, words.data(), sizeof words)) return std::nullopt;
  for (std::size_t count = words.size() - 1; count >= kFirstPlaceOfLastBin + kFromBinToNext + 2;
       --count) {
    const std::size_t next = count - 2;
    const std::size_t bin = next - kFromBinToNext;
    const Word empty = reinterpret_cast<Word>(candidate) + ((bin - 2) * sizeof(Word));
    if (words[bin] != empty || words[bin + 1] != empty) continue;
    const bool is_sound = words[count] > 0 && words[count] < kMostThreads;
    return is_sound && is_ring(candidate, next) ? std::optional(count) : std::nullopt;
  }
  return std::nullopt;
}

/// A forked child keeps its parent's, since the search takes a lock that may be held for good
/// there.
const std::optional<ArenaLayout>& arena_layout() {
  static const std::optional<ArenaLayout> layout = []() -> std::optional<ArenaLayout> {
    for (void*& variable : libc_thread_locals()) {
      if (const std::optional<std::size_t> count = find_thread_count(variable)) {
        return ArenaLayout{reinterpret_cast<char*>(&variable) - own_errno(), *count};
      }
    }
    return std::nullopt;
  }();
  return layout;
}

}  // namespace

SharedArena SharedArena::get() {
  static std::atomic<void*> chosen{nullptr};
  const std::optional<ArenaLayout>& layout = arena_layout();
  if (!layout) return {};
  const auto count_of = [&](void* arena) {
    return std::atomic_ref(static_cast<Word*>(arena)[layout->count]);
  };
  // A fork resets the counts, and may leave the parent's choice with no thread.
  if (chosen == nullptr || count_of(chosen) < kOurShareOfThreads / 2) {
    void* arena = arena_of_this_thread(*layout);
    if (arena == nullptr) return {};
    count_of(arena) += kOurShareOfThreads;
    chosen = arena;
  }
  SharedArena shared;
  shared.arena_ = chosen;
  return shared;
}

void SharedArena::attach_this_thread() const {
  const std::optional<ArenaLayout>& layout = arena_layout();
  if (layout && arena_of_this_thread(*layout) == nullptr) arena_of_this_thread(*layout) = arena_;
}

}  // namespace dapdbg::os
