#pragma once

#include <cstddef>
#include <cstdint>

namespace dapdbg::link {

/// The state of each random generator as a batch or a call began, with the input of that work and
/// of the quick work that followed it. A recorded process keeps its latest ones in its journal's
/// annex, one to a slot, where the adapter finds them also after a kill.
///
/// The description (JSON), the state and the work follow this header, with no gaps.
struct Bookmark {
  static constexpr std::size_t kSlotSize = std::size_t{64} * 1024;

  /// One batch or call. Its input follows, unless that is no simple value or did not fit.
  struct Work {
    std::int64_t number;  ///< The loader's number for a batch, or -1.
    std::uint64_t input_size;
  };

  /// One of these comes before each part of an input.
  enum class Tag : char {
    kNone,
    kBool,
    kInt32,
    kInt64,
    kDouble,
    // These have a 32-bit count of the bytes or the parts that follow.
    kText,
    kList,
    kTuple
  };
  /// How far lists and tuples may be nested.
  static constexpr int kDeepest = 4;

  std::uint64_t order;   ///< Among the process's bookmarks, from 1. It is 0 during a write.
  std::uint64_t writer;  ///< The same in those of one pass of one loader, or of one function.
  std::uint64_t survey;  ///< The same in those that share a description.
  std::int64_t time;     ///< When the state was saved, on the journal's clock.
  std::int64_t count;    ///< How many batches or calls the writer had seen before.
  std::int32_t thread;
  std::uint32_t description_size;
  std::uint32_t state_size;
  std::uint32_t work_size;

  [[nodiscard]] std::size_t size() const {
    return sizeof(Bookmark) + description_size + state_size + work_size;
  }
};

}  // namespace dapdbg::link
