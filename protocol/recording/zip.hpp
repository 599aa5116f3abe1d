#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

/// The part of ZIP that a recording uses: stored and deflated members, with no encryption and no
/// 64-bit sizes. zlib does the compression and the checksums. Everything throws `Error`.
namespace dapdbg::recording {

/// The CRC-32, as Python's `zlib.crc32` gives it.
std::uint32_t checksum_of(std::string_view bytes);

class ZipWriter {
 public:
  void add(std::string_view name, std::string_view content);
  /// The whole archive.
  std::string finish() &&;

 private:
  std::string members_;
  std::string directory_;
  std::size_t count_ = 0;
};

/// Trusts no size or offset, and unpacks nothing until it is asked to.
class ZipReader {
 public:
  /// Gives bytes of the archive. It is asked only for a range that lies inside.
  using ReadAt = std::function<std::string(std::size_t offset, std::size_t size)>;

  struct Member {
    std::size_t offset = 0;
    std::size_t packed_size = 0;
    std::size_t size = 0;
    std::uint32_t checksum = 0;
    std::uint32_t method = 0;
    bool is_encrypted = false;
  };

  ZipReader(std::size_t size, ReadAt read_at);

  [[nodiscard]] const std::map<std::string, Member>& members() const { return members_; }
  /// Takes no more memory than the member says that it needs.
  [[nodiscard]] std::string unpack(const std::string& name) const;

 private:
  [[nodiscard]] std::string read(std::size_t offset, std::size_t size) const;
  [[nodiscard]] std::string read_end_record() const;

  std::size_t size_;
  ReadAt read_at_;
  std::map<std::string, Member> members_;
};

}  // namespace dapdbg::recording
