#pragma once

#include <cstddef>
#include <cstdint>

namespace dapdbg::link {

/// Where a batch or a call began: its input, and the state of each random generator. A recorded
/// process keeps its latest ones in its journal's annex, one to a slot, and a recording holds them
/// byte for byte. So this layout is part of the file format (docs/recordings.md).
///
/// The description, the state and the input follow this header, with no gaps.
struct Bookmark {
  static constexpr std::size_t kSlotSize = std::size_t{64} * 1024;

  std::uint64_t order;   ///< Among the process's bookmarks, from 1. It is 0 during a write.
  std::uint64_t survey;  ///< The same in those that share a description.
  std::int64_t count;    ///< How many batches or calls came before, in this pass or thread.
  std::int64_t number;   ///< The loader's number for the batch, or -1.
  std::uint32_t description_size;
  std::uint32_t state_size;
  std::uint32_t input_size;
  std::int32_t pid;  ///< Filled in by the adapter.

  [[nodiscard]] std::size_t size() const {
    return sizeof(Bookmark) + description_size + state_size + input_size;
  }
};

}  // namespace dapdbg::link
