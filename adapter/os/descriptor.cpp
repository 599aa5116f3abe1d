#include "adapter/os/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace dapdbg::os {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw last_error("cannot make a pipe");
  read = Descriptor(ends[0]);
  write = Descriptor(ends[1]);
}

std::system_error last_error(const std::string& what) {
  return {errno, std::generic_category(), what};
}

}  // namespace dapdbg::os
