#include "protocol/recording/zip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "protocol/recording/limits.hpp"

namespace dapdbg::recording {
namespace {

// The records are those of PKWARE's APPNOTE.TXT, section 4.3.
constexpr std::string_view kLocalHeader = "PK\3\4";
constexpr std::string_view kDirectoryEntry = "PK\1\2";
constexpr std::string_view kEndRecord = "PK\5\6";
constexpr std::size_t kLocalHeaderBytes = 30;
constexpr std::size_t kDirectoryEntryBytes = 46;
constexpr std::size_t kEndRecordBytes = 22;
constexpr std::size_t kMostCommentBytes = 0xffff;

constexpr std::uint32_t kStored = 0;
constexpr std::uint32_t kDeflated = 8;
constexpr std::uint32_t kZipVersion = 20;
constexpr std::uint32_t kMadeOnUnix = 3U << 8;
constexpr std::uint32_t kFirstOfJanuary1980 = (1U << 5) | 1U;
/// So that `unzip` keeps what it unpacks as private as the file is.
constexpr std::uint32_t kPrivateFile = 0100600U << 16;
/// Deflate with no header of zlib's own.
constexpr int kRawDeflate = -MAX_WBITS;
constexpr int kDefaultMemoryLevel = 8;
/// Noise, as in most tensors, deflates slowly and gains nothing. This much of a member is tried.
constexpr std::size_t kTrialBytes = std::size_t{64} << 10;

template <int kBytes>
void put(std::string& out, std::size_t number) {
  for (int byte = 0; byte < kBytes; ++byte) out += static_cast<char>(number >> (8 * byte));
}

template <std::size_t kBytes>
std::uint32_t number_at(std::string_view record, std::size_t offset) {
  std::uint32_t number = 0;
  for (std::size_t byte = 0; byte < kBytes; ++byte) {
    number |= std::uint32_t{static_cast<unsigned char>(record.at(offset + byte))} << (8 * byte);
  }
  return number;
}

z_stream stream_between(std::string_view input, std::string& output) {
  return {.next_in = reinterpret_cast<const Bytef*>(input.data()),
          .avail_in = static_cast<uInt>(input.size()),
          .next_out = reinterpret_cast<Bytef*>(output.data()),
          .avail_out = static_cast<uInt>(output.size())};
}

/// Nothing, unless that saves a fifth.
std::optional<std::string> deflated(std::string_view content) {
  std::string packed(content.size() - content.size() / 5, '\0');
  z_stream stream = stream_between(content, packed);
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kRawDeflate, kDefaultMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    return std::nullopt;
  }
  const bool fits = deflate(&stream, Z_FINISH) == Z_STREAM_END;
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return fits ? std::optional(std::move(packed)) : std::nullopt;
}

/// Nothing, unless it gives exactly `size` bytes.
std::optional<std::string> inflated(std::string_view packed, std::size_t size) {
  std::string content(size, '\0');
  z_stream stream = stream_between(packed, content);
  if (inflateInit2(&stream, kRawDeflate) != Z_OK) throw std::bad_alloc();
  const bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
  inflateEnd(&stream);
  return is_whole ? std::optional(std::move(content)) : std::nullopt;
}

Error damaged_archive(const std::string& what) { return Error("it is damaged: " + what); }

}  // namespace

std::uint32_t checksum_of(std::string_view bytes) {
  return crc32(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void ZipWriter::add(std::string_view name, std::string_view content) {
  const bool may_gain = content.size() <= kTrialBytes || deflated(content.substr(0, kTrialBytes));
  const std::optional<std::string> packed = may_gain ? deflated(content) : std::nullopt;
  const std::string_view data = packed ? *packed : content;

  std::string common;
  put<2>(common, kZipVersion);
  put<2>(common, 0);  // Flags.
  put<2>(common, packed ? kDeflated : kStored);
  put<2>(common, 0);  // The time of day.
  put<2>(common, kFirstOfJanuary1980);
  put<4>(common, checksum_of(content));
  put<4>(common, data.size());
  put<4>(common, content.size());
  put<2>(common, name.size());
  put<2>(common, 0);  // The length of the extra field.

  directory_ += kDirectoryEntry;
  put<2>(directory_, kMadeOnUnix | kZipVersion);
  directory_ += common;
  put<6>(directory_, 0);  // The comment's length, the disk and the internal attributes.
  put<4>(directory_, kPrivateFile);
  put<4>(directory_, members_.size());
  directory_ += name;

  members_.append(kLocalHeader).append(common).append(name).append(data);
  ++count_;
}

std::string ZipWriter::finish() && {
  const std::size_t directory_offset = members_.size();
  members_.append(directory_).append(kEndRecord);
  put<4>(members_, 0);  // The numbers of two disks.
  put<2>(members_, count_);
  put<2>(members_, count_);
  put<4>(members_, directory_.size());
  put<4>(members_, directory_offset);
  put<2>(members_, 0);  // The comment's length.
  return std::move(members_);
}

ZipReader::ZipReader(std::size_t size, ReadAt read_at) : size_(size), read_at_(std::move(read_at)) {
  const std::string end = read_end_record();
  const std::string directory = read(number_at<4>(end, 16), number_at<4>(end, 12));
  std::string_view rest = directory;
  for (std::size_t left = number_at<2>(end, 10); left > 0; --left) {
    if (rest.size() < kDirectoryEntryBytes || !rest.starts_with(kDirectoryEntry)) {
      throw damaged_archive("its list of members is broken");
    }
    const std::size_t name_bytes = number_at<2>(rest, 28);
    const std::size_t entry_bytes =
        kDirectoryEntryBytes + name_bytes + number_at<2>(rest, 30) + number_at<2>(rest, 32);
    const Member member{.offset = number_at<4>(rest, 42),
                        .packed_size = number_at<4>(rest, 20),
                        .size = number_at<4>(rest, 24),
                        .checksum = number_at<4>(rest, 16),
                        .method = number_at<2>(rest, 10),
                        .is_encrypted = (number_at<2>(rest, 8) & 1U) != 0};
    if (entry_bytes > rest.size() ||
        !members_.emplace(rest.substr(kDirectoryEntryBytes, name_bytes), member).second) {
      throw damaged_archive("its list of members is broken");
    }
    rest.remove_prefix(entry_bytes);
  }
}

std::string ZipReader::read_end_record() const {
  if (size_ == 0) throw Error("it is empty");
  const std::size_t tail_bytes = std::min(size_, kEndRecordBytes + kMostCommentBytes);
  const std::string tail = read(size_ - tail_bytes, tail_bytes);
  if (tail.size() >= kEndRecordBytes) {
    const std::size_t found = tail.rfind(kEndRecord, tail.size() - kEndRecordBytes);
    if (found != std::string::npos) return tail.substr(found, kEndRecordBytes);
  }
  if (read(0, std::min(size_, kLocalHeader.size())) == kLocalHeader) {
    throw damaged_archive("its end is missing, as when a copy is cut short");
  }
  throw Error("it is not a recording");
}

std::string ZipReader::read(std::size_t offset, std::size_t size) const {
  if (offset > size_ || size > size_ - offset) throw damaged_archive("it points past its own end");
  return read_at_(offset, size);
}

std::string ZipReader::unpack(const std::string& name) const {
  const auto found = members_.find(name);
  if (found == members_.end()) throw damaged_archive("it has no " + name);
  const Member& member = found->second;
  if (member.is_encrypted || (member.method != kStored && member.method != kDeflated)) {
    throw Error(name + " is encrypted, or compressed by a method other than Deflate");
  }
  const std::string header = read(member.offset, kLocalHeaderBytes);
  std::optional<std::string> content;
  if (header.starts_with(kLocalHeader)) {
    content = read(
        member.offset + kLocalHeaderBytes + number_at<2>(header, 26) + number_at<2>(header, 28),
        member.packed_size);
    if (member.method == kDeflated) content = inflated(*content, member.size);
  }
  if (!content || content->size() != member.size || checksum_of(*content) != member.checksum) {
    throw damaged_archive(name + " does not have the size and checksum that it should");
  }
  return std::move(*content);
}

}  // namespace dapdbg::recording
