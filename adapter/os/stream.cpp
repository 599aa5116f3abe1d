#include "adapter/os/stream.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <span>

#include "protocol/link/timeout.hpp"

namespace dapdbg::os {
namespace {

constexpr std::size_t kChunkBytes = 65536;
/// `drain` wants what was written before some event, not all that a busy writer will ever write.
constexpr int kMostChunksPerDrain = 16;

ssize_t receive_with_descriptor(const Descriptor& socket, std::span<char> buffer,
                                Descriptor& received) {
  iovec data{buffer.data(), buffer.size()};
  // With room for just one, the kernel closes any others.
  alignas(cmsghdr) std::array<char, CMSG_LEN(sizeof(int))> control{};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  const ssize_t count = recvmsg(socket.get(), &message, MSG_CMSG_CLOEXEC);
  const cmsghdr* header = count > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  if (header != nullptr && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == control.size()) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(header), sizeof number);
    received = Descriptor(number);
  }
  return count;
}

}  // namespace

std::shared_ptr<Stream> Stream::open(Loop& loop, Descriptor input, Descriptor output) {
  return std::make_shared<Stream>(loop, std::move(input), std::move(output));
}

Stream::Stream(Loop& loop, Descriptor input, Descriptor output)
    : loop_(loop),
      input_(std::move(input)),
      output_(std::move(output)),
      input_watch_(loop.watch(input_.get())),
      output_watch_(output_ ? loop.watch(output_.get()) : input_watch_) {}

void Stream::read(std::function<void(std::string_view)> on_data, std::function<void()> on_close) {
  on_data_ = std::move(on_data);
  on_close_ = std::move(on_close);
  await_input();
}

void Stream::set_paused(bool paused) {
  is_paused_ = paused;
  await_input();
}

void Stream::await_input() {
  if (is_closed_ || is_paused_ || std::exchange(is_awaiting_input_, true)) return;
  input_watch_->when_readable([this] {
    const auto self = shared_from_this();
    is_awaiting_input_ = false;
    // First, so that an exception from the reader does not leave the stream deaf.
    await_input();
    if (!is_paused_) read_some();
  });
}

void Stream::drain() {
  const auto self = shared_from_this();
  for (int chunks = 0; chunks < kMostChunksPerDrain && read_some();) ++chunks;
}

bool Stream::read_some() {
  if (is_closed_) return false;
  std::array<char, kChunkBytes> buffer;  // NOLINT(*-member-init): read fills it.
  const ssize_t count = expects_descriptors_ ? receive_with_descriptor(input_, buffer, received_)
                                             : ::read(input_.get(), buffer.data(), buffer.size());
  if (count > 0) {
    const auto reader = on_data_;  // It may hand the stream on.
    reader({buffer.data(), static_cast<std::size_t>(count)});
  } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
    lose_peer();
  }
  return count > 0;
}

void Stream::write(std::string_view bytes) {
  if (cannot_write_) return;
  if (backlog() + bytes.size() > kMaxBacklogBytes) {
    cannot_write_ = true;
    lose_peer();
    return;
  }
  unsent_.append(bytes);
  if (!std::exchange(is_flushing_, true))
    loop_.post([self = shared_from_this()] { self->flush(); });
}

void Stream::flush() {
  while (backlog() > 0 && !cannot_write_) {
    const ssize_t count =
        ::write(output_ ? output_.get() : input_.get(), &unsent_[sent_], backlog());
    if (count >= 0) {
      sent_ += static_cast<std::size_t>(count);
    } else if (errno == EAGAIN) {
      if (sent_ > backlog()) unsent_.erase(0, std::exchange(sent_, 0));
      // The timer's callback owns the stream, which keeps a closed one alive until it is done.
      stall_ = loop_.after(link::stall_limit(), [self = shared_from_this()] {
        self->cannot_write_ = true;
        self->lose_peer();
        self->stall_.reset();
      });
      output_watch_->when_writable([this] { shared_from_this()->flush(); });
      return;
    } else if (errno != EINTR) {
      cannot_write_ = true;  // What the peer wrote before it left is still to be read.
    }
  }
  if (unsent_.capacity() > kChunkBytes) std::string().swap(unsent_);
  unsent_.clear();
  sent_ = 0;
  is_flushing_ = false;
  stall_.reset();
  if (const auto callback = std::exchange(on_flushed_, nullptr)) callback();
}

void Stream::lose_peer() {
  if (std::exchange(is_closed_, true)) return;
  loop_.post([weak = weak_from_this()] {
    if (const auto self = weak.lock(); self && self->on_close_) {
      std::exchange(self->on_close_, nullptr)();
    }
  });
}

void Stream::close() {
  is_closed_ = true;
  on_close_ = nullptr;
  on_flushed_ = nullptr;
}

}  // namespace dapdbg::os
