#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "adapter/inject/deadline.hpp"
#include "adapter/os/descriptor.hpp"

namespace dapdbg::inject {

/// A snippet on its way to another process, wrapped so that we hear how it went.
///
/// The wrapper may be delivered twice, or long after we gave up. The snippet still runs at most
/// once, and only while this object lives. It has globals of its own, and what it raises comes to
/// us instead of to the job's stderr.
class InjectedScript {
 public:
  /// Throws Error.
  InjectedScript(pid_t pid, std::string_view snippet);

  /// The wrapped snippet: a Python statement that leaves no name behind.
  [[nodiscard]] const std::string& source() const { return source_; }

  /// A file that holds source(), and that only we and the process's user can read.
  [[nodiscard]] std::filesystem::path path() const { return folder_.path() / "script.py"; }

  /// Whether the process has begun to run the snippet.
  [[nodiscard]] bool taken() const;

  /// False if the deadline came first.
  [[nodiscard]] bool await_taken(const Deadline& deadline) const;

  /// False if the deadline came first. Throws Error if the snippet raised or the process ended.
  [[nodiscard]] bool await_outcome(const Deadline& deadline) const;

 private:
  class Folder {
   public:
    Folder();
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    Folder(Folder&&) = delete;
    Folder& operator=(Folder&&) = delete;
    ~Folder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

   private:
    std::filesystem::path path_;
    os::Descriptor handle_;
  };

  [[nodiscard]] std::filesystem::path fifo() const { return folder_.path() / "reply"; }

  pid_t pid_;
  Folder folder_;
  std::string source_;
  os::Descriptor reply_;
};

/// A Python `bytes` literal for any text or path.
std::string bytes_literal(std::string_view text);

}  // namespace dapdbg::inject
