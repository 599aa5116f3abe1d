#pragma once

/// Keeps our threads from taking a malloc arena each. glibc gives one to every thread that
/// allocates: 64 MB of address space that it never returns, and that counts towards `ulimit -v`.
/// Its one setting for this, `M_ARENA_MAX`, would hold for the program's threads too, and for good.
///
/// So our threads are attached to an arena that exists, as glibc itself attaches threads once it
/// has made enough arenas. That takes two of its private fields, which are recognised by their
/// contents. Under another allocator, or a glibc that looks different, nothing is done.
namespace dapdbg::os {

class SharedArena {
 public:
  /// The arena of the first thread to call this in the process, or in the child of a fork.
  static SharedArena get();

  /// For a new thread, before it allocates or frees anything.
  void attach_this_thread() const;

 private:
  void* arena_ = nullptr;
};

}  // namespace dapdbg::os
