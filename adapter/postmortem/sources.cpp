#include "adapter/postmortem/sources.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

#include "protocol/framing/text.hpp"
#include "protocol/recording/limits.hpp"
#include "protocol/recording/text.hpp"

namespace dapdbg::postmortem {
namespace {

constexpr std::size_t kMostCodeBytes = 400;
constexpr std::int32_t kMostLines = 1'000'000;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::string_view without_mark(std::string_view text) {
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

/// Goes forward through a text, and counts lines as Python does.
class LineReader {
 public:
  explicit LineReader(std::string_view text) : rest_(without_mark(text)) {}

  /// Without its indentation. Empty past the end. `number` may not be less than the last time.
  std::string_view line(std::int32_t number) {
    for (; number_ < number && !rest_.empty(); ++number_) {
      const std::size_t end = std::min(rest_.find_first_of("\r\n"), rest_.size());
      line_ = framing::trim(rest_.substr(0, end));
      rest_.remove_prefix(end);
      rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
    }
    return number_ == number ? line_ : "";
  }

 private:
  std::string_view rest_;
  std::string_view line_;
  std::int32_t number_ = 0;
};

/// A line in which a secret was masked matches any.
bool is_same_but_for_secrets(std::string_view recorded, std::string_view current) {
  const auto take_line = [](std::string_view& text) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    return line;
  };
  while (!recorded.empty() && !current.empty()) {
    const std::string_view line = take_line(recorded);
    if (line != take_line(current) && line.find(recording::kMasked) == line.npos) return false;
  }
  return recorded.empty() && current.empty();
}

template <typename Recording, typename Visit>
void for_each_frame(Recording& recording, const Visit& visit) {
  for (auto& process : recording.processes) {
    for (auto& thread : process.threads) std::ranges::for_each(thread.frames, visit);
  }
}

}  // namespace

void fill_in_code(recording::Recording& recording) {
  std::map<std::string_view, std::string_view> blobs;
  for (const recording::Source& source : recording.sources) blobs.emplace(source.path, source.blob);
  std::map<std::string_view, std::multimap<std::int32_t, recording::Frame*>> wanted;
  for_each_frame(recording, [&](recording::Frame& frame) {
    const auto found = blobs.find(frame.path);
    if (found != blobs.end()) wanted[found->second].emplace(frame.line, &frame);
  });
  for (const auto& [blob, frames] : wanted) {
    LineReader reader(recording.blobs.at(std::string(blob)));
    for (const auto& [line, frame] : frames) {
      frame->code = recording::as_utf8(reader.line(line).substr(0, kMostCodeBytes));
    }
  }
}

Sources::Sources(const recording::Recording& recording, ToLocal to_local)
    : recording_(recording), to_local_(std::move(to_local)) {
  for (const recording::Source& source : recording.sources) files_[source.path].whole = &source;
  for_each_frame(recording, [this](const recording::Frame& frame) {
    if (frame.code.empty() || frame.line < 1 || frame.line > kMostLines) return;
    files_[frame.path].lines.emplace(frame.line, framing::trim(frame.code));
  });
}

/// The recording chooses the path, so it may be that of a pipe, a device or a huge file.
OnDisk Sources::on_disk(const std::string& path) {
  File& file = files_[path];
  if (file.on_disk) return *file.on_disk;
  const std::string local = path.starts_with('/') ? to_local_(path) : "";
  std::error_code is_not_regular;
  const std::size_t size = std::filesystem::file_size(local, is_not_regular);
  if (is_not_regular) return file.on_disk.emplace(OnDisk::kMissing);
  if (file.whole == nullptr && file.lines.empty()) return file.on_disk.emplace(OnDisk::kSame);
  if (size > recording::kMostBytes - bytes_read_) return file.on_disk.emplace(OnDisk::kChanged);

  bytes_read_ += size;
  std::string bytes(size, '\0');
  if (!std::ifstream(local, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    return file.on_disk.emplace(OnDisk::kMissing);
  }
  return file.on_disk.emplace(matches(file, bytes) ? OnDisk::kSame : OnDisk::kChanged);
}

bool Sources::matches(const File& file, std::string_view bytes) const {
  if (file.whole == nullptr) {
    LineReader reader(bytes);
    return std::ranges::all_of(file.lines, [&](const auto& known) {
      return recording::as_utf8(reader.line(known.first)) == known.second;
    });
  }
  return is_same_but_for_secrets(recording_.blobs.at(file.whole->blob), bytes);
}

std::string Sources::text(const std::string& path) const {
  const auto found = files_.find(path);
  if (found != files_.end() && found->second.whole != nullptr) {
    return recording::as_utf8(without_mark(recording_.blobs.at(found->second.whole->blob)));
  }
  if (found == files_.end() || found->second.lines.empty()) {
    throw recording::Error("the recording does not have the source of " + path);
  }
  const auto& lines = found->second.lines;
  std::string text = lines.contains(1)
                         ? ""
                         : "# Of this file, the recording has only the lines that were running.";
  std::int32_t last = 1;
  for (const auto& [number, code] : lines) {
    text.append(number - std::exchange(last, number), '\n');
    text += code.substr(0, code.find_first_of("\r\n"));
  }
  return text + "\n";
}

}  // namespace dapdbg::postmortem
