#include "runtime/native/emergency_heap.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace dapdbg::native {
namespace {

constexpr std::size_t kMostHeapBytes = std::size_t{1} << 30;
constexpr std::size_t kLeastHeapBytes = std::size_t{1} << 20;

struct alignas(std::max_align_t) BlockHeader {
  std::size_t size;
};

std::atomic<char*> heap{nullptr};
std::size_t heap_size = 0;
std::atomic<std::size_t> heap_used{0};

/// Null if the heap is not in use, or is full.
void* take_block(std::size_t size) {
  char* start = heap.load(std::memory_order_acquire);
  if (start == nullptr || size > heap_size) return nullptr;
  const std::size_t whole = ((size / sizeof(BlockHeader)) + 2) * sizeof(BlockHeader);
  const std::size_t offset = heap_used.fetch_add(whole);
  if (offset + whole > heap_size) return nullptr;
  auto* header = reinterpret_cast<BlockHeader*>(start + offset);
  header->size = size;
  return header + 1;
}

std::size_t size_of_block(void* block) {
  const auto offset =
      reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(heap.load());
  return offset < heap_size ? (static_cast<BlockHeader*>(block) - 1)->size
                            : malloc_usable_size(block);
}

}  // namespace

void use_emergency_heap() {
  for (std::size_t size = kMostHeapBytes; heap == nullptr && size >= kLeastHeapBytes; size /= 4) {
    void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) continue;
    madvise(start, size, MADV_DONTDUMP);
    heap_size = size;
    heap = static_cast<char*>(start);
  }
}

// NOLINTBEGIN(*-reserved-identifier, cert-dcl*, *-identifier-naming): the linker chose the names.
extern "C" {

void* __real_malloc(std::size_t size);
void* __real_realloc(void* block, std::size_t size);
void __real_free(void* block);

void* __wrap_malloc(std::size_t size) {
  void* block = take_block(size);
  return block != nullptr ? block : __real_malloc(size);
}

void* __wrap_realloc(void* block, std::size_t size) {
  if (heap.load(std::memory_order_acquire) == nullptr) return __real_realloc(block, size);
  void* moved = __wrap_malloc(size);
  if (moved != nullptr && block != nullptr) {
    std::memcpy(moved, block, std::min(size, size_of_block(block)));
  }
  return moved;
}

void __wrap_free(void* block) {
  if (heap.load(std::memory_order_acquire) == nullptr) __real_free(block);
}
}
// NOLINTEND(*-reserved-identifier, cert-dcl*, *-identifier-naming)

}  // namespace dapdbg::native
