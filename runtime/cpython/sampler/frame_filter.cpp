#include "runtime/cpython/sampler/frame_filter.hpp"

#include "runtime/cpython/state/hook_state.hpp"
#include "runtime/cpython/state/session.hpp"

#include <unistd.h>

#include "protocol/link/native_frames.hpp"
#include "runtime/link/connection.hpp"

namespace dapdbg::cpython {

FrameFilter::FrameFilter()
    : config_(session::connection() != nullptr ? session::connection()->config()
                                               : std::make_shared<const link::Config>()) {}

std::optional<link::Frame> FrameFilter::describe(const link::SampledFrame& frame) {
  if (frame.kind == link::FrameKind::kNative) {
    link::Frame described = link::native_frame(frame);
    // Its sources are rarely still where it was built.
    if (frame.path.starts_with('/') && access(frame.path.c_str(), R_OK) == 0) {
      described.real_path = paths_.resolve(frame.path);
    }
    return described;
  }
  const File& file = file_at(frame.path);
  if (file.owner == engine::Owner::kDebugger) return std::nullopt;
  return link::Frame{.name = frame.function,
                     .path = frame.path.starts_with('/') ? frame.path : file.real_path,
                     .real_path = frame.path.starts_with('<') ? "" : file.real_path,
                     .line = frame.line,
                     .user_code = file.owner == engine::Owner::kUser};
}

std::vector<link::Frame> FrameFilter::apply(std::vector<snapshot::Frame>& frames) {
  std::vector<link::Frame> described;
  std::erase_if(frames, [&](const snapshot::Frame& frame) {
    std::optional<link::Frame> kept = describe({frame.name, frame.path, frame.span.line});
    if (kept) described.push_back(std::move(*kept));
    return !kept;
  });
  return described;
}

const FrameFilter::File& FrameFilter::file_at(const std::string& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  if (is_new) {
    const engine::SourceFile file{path, paths_.resolve(path), {}};
    entry->second = {file.real_path, hook_state().files.owner(file, *config_)};
  }
  return entry->second;
}

}  // namespace dapdbg::cpython
