#include "runtime/os/reserve.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <new>
#include <span>

namespace dapdbg::os::reserve {
namespace {

/// Both malloc and Python's allocator can grow by one of these.
constexpr std::size_t kPieceBytes = std::size_t{1200} << 10;
constexpr std::size_t kPlentyBytes = std::size_t{32} << 20;
/// From 64 kB on, each `free` would tidy the program's heap.
constexpr std::size_t kHeadroomBytes = std::size_t{60} << 10;

std::array<std::atomic<void*>, 5> pieces{};

/// Writable, so that it counts under every kind of limit.
void* map_untouched(std::size_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start != MAP_FAILED ? start : nullptr;
}

bool has_plenty() {
  void* trial = map_untouched(kPlentyBytes);
  return trial != nullptr && munmap(trial, kPlentyBytes) == 0;
}

bool release(std::atomic<void*>& piece) {
  void* start = piece.exchange(nullptr);
  return start != nullptr && munmap(start, kPieceBytes) == 0;
}

/// The last is kept for our own allocations, which cannot fail safely.
auto spare_pieces() { return std::span(pieces).first(pieces.size() - 1); }

bool has_headroom() {
  void* volatile trial = std::malloc(kHeadroomBytes);  // Or the compiler leaves both calls out.
  const bool has_succeeded = trial != nullptr;
  std::free(trial);
  return has_succeeded;
}

void on_failed_allocation() {
  if (!std::ranges::any_of(pieces, release)) throw std::bad_alloc();
}

}  // namespace

void fill() {
  std::set_new_handler(on_failed_allocation);  // Our copy of the C++ library is ours alone.
  const auto is_held = [](const std::atomic<void*>& piece) { return piece != nullptr; };
  if (std::ranges::all_of(pieces, is_held) || !has_plenty()) return;
  for (std::atomic<void*>& piece : pieces) {
    if (is_held(piece)) continue;
    if (void* extra = piece.exchange(map_untouched(kPieceBytes))) munmap(extra, kPieceBytes);
  }
}

void make_room() {
  if (!has_plenty()) std::ranges::for_each(spare_pieces(), release);
}

bool make_headroom() {
  while (!has_headroom()) {
    if (!std::ranges::any_of(spare_pieces(), release)) return false;
  }
  return true;
}

}  // namespace dapdbg::os::reserve
