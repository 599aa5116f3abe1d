#pragma once

#include <sys/types.h>

#include <cstddef>

/// Memory that another process can map by a descriptor. It takes no room in /dev/shm, which
/// DataLoaders often fill, and only the pages that are touched take any memory.
namespace dapdbg::os::shared_memory {

/// A descriptor for that many zeros, whose size nobody can change. -1 if there is none to be had.
int create(std::size_t size);
/// Opens another process's, by its path in /proc. -1 unless it is still the one with that inode.
int open(const char* path, ino_t inode);

/// With no descriptor, the memory is the process's own. Null on failure.
void* map(int descriptor, std::size_t size);
void unmap(void* memory, std::size_t size);

}  // namespace dapdbg::os::shared_memory
