#pragma once

#include <map>
#include <memory>
#include <optional>

#include "runtime/cpython/sampler/snapshot.hpp"
#include "runtime/engine/source_files.hpp"

namespace dapdbg::cpython {

/// Tells whose code a frame is, with no use of the caches that belong to the GIL.
class FrameFilter {
 public:
  FrameFilter();

  /// Nothing for the debugger's own frames.
  std::optional<link::Frame> describe(const link::SampledFrame& frame);
  /// Drops the debugger's own frames from `frames`, and describes the rest.
  std::vector<link::Frame> apply(std::vector<snapshot::Frame>& frames);

 private:
  struct File {
    std::string real_path;
    engine::Owner owner{};
  };
  const File& file_at(const std::string& path);

  std::shared_ptr<const link::Config> config_;
  os::PathResolver paths_;
  std::map<std::string, File> files_;
};

}  // namespace dapdbg::cpython
