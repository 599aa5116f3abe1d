#include <fcntl.h>
#include <unistd.h>

#include <iostream>

#include "adapter/cli/connection_acceptor.hpp"
#include "adapter/cli/modes.hpp"

namespace dapdbg::cli {

void serve_clients(const Options& options) {
  os::Loop loop;
  ConnectionAcceptor acceptor(loop, nullptr);
  os::Ticket termination = loop.on_termination([&] { acceptor.close({}); });
  acceptor.on_empty = [&] { termination.reset(); };
  if (options.listen) {
    const std::string token = link::token_from_environment();
    os::TcpListener listener = link::listen_guarded(*options.listen, token);
    std::cerr << "dapdbg: listening on " + listener.address.text() + "\n";
    acceptor.listen(std::move(listener), token);
  } else {
    acceptor.serve(os::Stream::open(loop, os::Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)),
                                    os::Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0))));
  }
  loop.run();
}

}  // namespace dapdbg::cli
