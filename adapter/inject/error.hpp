#pragma once

#include <stdexcept>

namespace dapdbg::inject {

/// Why a process could not be made to run a snippet, in words for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The process has ended, or has no CPython in it. Among a job's descendants that is no news.
class NoInterpreter : public Error {
 public:
  using Error::Error;
};

}  // namespace dapdbg::inject
