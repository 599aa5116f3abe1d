#include <fcntl.h>
#include <unistd.h>

#include <iostream>

#include "adapter/cli/modes.hpp"
#include "adapter/cli/reception.hpp"

namespace dapdbg::cli {

void serve_clients(const Options& options) {
  os::Loop loop;
  Reception reception(loop, nullptr);
  os::Ticket termination = loop.on_termination([&] { reception.close({}); });
  reception.on_empty = [&] { termination.reset(); };
  if (options.listen) {
    const std::string token = link::token_from_environment();
    os::TcpListener listener = link::listen_guarded(*options.listen, token);
    std::cerr << "dapdbg: listening on " + listener.address.text() + "\n";
    reception.listen(std::move(listener), token);
  } else {
    reception.serve(os::Stream::open(loop, os::Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)),
                                     os::Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0))));
  }
  loop.run();
}

}  // namespace dapdbg::cli
