#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

namespace dapdbg::os {

/// Room for one short message, shared with every process that is forked from this one. It needs no
/// descriptor, thread or right, so a child that can reach nobody else can still use it.
class Mailbox {
 public:
  /// Null if there is no memory for it. It is never freed.
  static Mailbox* create();

  /// Does nothing while an earlier message is waiting.
  void post(std::string_view text);
  /// Empty if there is none.
  std::string take();

 private:
  enum class State : std::uint8_t { kEmpty, kBusy, kFull };
  bool claim(State from) { return state_.compare_exchange_strong(from, State::kBusy); }

  std::atomic<State> state_{State::kEmpty};
  std::uint8_t size_ = 0;
  std::array<char, UINT8_MAX> text_{};
};

}  // namespace dapdbg::os
