// Built instead of x86_64/ on other processors.
#include "adapter/inject/error.hpp"
#include "adapter/inject/start_thread.hpp"

namespace dapdbg::inject {

void start_python_thread(pid_t /*pid*/, std::string_view /*source*/, const Deadline& /*deadline*/) {
  throw Error(
      "on this processor, attaching needs Python 3.14 or later, the same user, and a main thread "
      "that is running Python code; only x86-64 has another way. "
      "Start the job with dapdbg --listen instead");
}

}  // namespace dapdbg::inject
