#include "runtime/os/mailbox.hpp"

#include <sys/mman.h>

#include <new>

namespace dapdbg::os {

Mailbox* Mailbox::create() {
  void* page =
      mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return page != MAP_FAILED ? new (page) Mailbox : nullptr;
}

void Mailbox::post(std::string_view text) {
  if (!claim(State::kEmpty)) return;
  size_ = static_cast<std::uint8_t>(text.copy(text_.data(), text_.size()));
  state_ = State::kFull;
}

std::string Mailbox::take() {
  if (!claim(State::kFull)) return "";
  std::string text(text_.data(), size_);
  state_ = State::kEmpty;
  return text;
}

}  // namespace dapdbg::os
