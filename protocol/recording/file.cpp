#include "protocol/recording/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "protocol/recording/arrays.hpp"
#include "protocol/recording/json.hpp"
#include "protocol/recording/zip.hpp"

namespace dapdbg::recording {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFormatName = "dapdbg recording";
constexpr const char* kManifestMember = "manifest.json";
constexpr const char* kMainMember = "recording.json";
constexpr std::string_view kBlobFolder = "blobs/";
constexpr std::size_t kMostBlobNameBytes = 200;

void check_size(std::size_t bytes, std::size_t most, const std::string& what) {
  if (bytes <= most) return;
  throw Error("it is too large: " + what + " takes " + std::to_string(bytes) +
              " bytes, and the limit is " + std::to_string(most));
}

void check_member_count(std::size_t count) {
  if (count <= kMostMembers) return;
  throw Error("it is too large: it has more than " + std::to_string(kMostMembers) + " members");
}

/// So that the archive is safe to unpack with any tool.
void check_blob_name(const std::string& name) {
  constexpr std::string_view kAllowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./";
  if (name.empty() || name.size() > kMostBlobNameBytes || name.ends_with('/') ||
      name.find_first_not_of(kAllowed) != std::string::npos ||
      name.find("..") != std::string::npos) {
    throw Error("`" + name + "` is no name for a blob");
  }
}

const std::string& blob_of(const Recording& recording, const std::string& name) {
  const auto found = recording.blobs.find(name);
  if (found == recording.blobs.end()) throw Error("it is damaged: it has no blob `" + name + "`");
  return found->second;
}

void check_arrays(const Recording& recording, const std::vector<Variable>& variables) {
  for (const Variable& each : variables) {
    if (each.array && !has_size(*each.array, blob_of(recording, each.array->blob).size())) {
      throw Error("it is damaged: the data of `" + each.name + "` does not fit its shape");
    }
    check_arrays(recording, each.children);
  }
}

void check_blobs(const Recording& recording) {
  for (const Source& source : recording.sources) blob_of(recording, source.blob);
  for (const Process& process : recording.processes) {
    for (const Thread& thread : process.threads) {
      check_arrays(recording, thread.pipeline);
      for (const Frame& frame : thread.frames) {
        for (const Scope& scope : frame.scopes) check_arrays(recording, scope.variables);
      }
    }
  }
}

Json unpack_json(const ZipReader& zip, const std::string& name, std::size_t most_bytes) {
  if (const auto found = zip.members().find(name); found != zip.members().end()) {
    check_size(found->second.size, most_bytes, name);
  }
  Json json = parse_json(zip.unpack(name), name);
  if (!json.is_object()) throw Error("it is damaged: " + name + " is not a JSON object");
  return json;
}

template <typename Struct>
Struct struct_from(const Json& json, const std::string& name) {
  try {
    Struct value;
    fill_from_json(json, value);
    return value;
  } catch (const Mismatch& mismatch) {
    throw Error("it is damaged: in " + name + ", `" + mismatch.path.substr(1) + "` should be " +
                mismatch.expected);
  }
}

/// The version is checked before anything else, since a later format may differ in all the rest.
Manifest manifest_in(const ZipReader& zip) {
  if (!zip.members().contains(kManifestMember)) throw Error("it is not a recording");
  Json json = unpack_json(zip, kManifestMember, kMostManifestBytes);
  if (json["format"] != kFormatName) throw Error("it is not a recording");
  const Json& version = json["version"];
  if (!version.is_number_unsigned() || version == 0) {
    throw Error("it is damaged: it does not say which version of the format it has");
  }
  if (version.get<std::uint64_t>() > kFormat) {
    throw Error("it has format " + version.dump() + ", and this dapdbg reads only up to format " +
                std::to_string(kFormat) + ". Upgrade dapdbg");
  }
  return struct_from<Manifest>(json, kManifestMember);
}

Recording recording_in(const ZipReader& zip) {
  Manifest manifest = manifest_in(zip);
  check_member_count(zip.members().size());
  std::size_t unpacked = 0;
  std::size_t packed = 0;  // Members may overlap, so the file's size does not bound this.
  for (const auto& [name, member] : zip.members()) {
    unpacked += member.size;
    packed += member.packed_size;
  }
  check_size(std::max(packed, unpacked), kMostBytes, "its content");

  auto recording =
      struct_from<Recording>(unpack_json(zip, kMainMember, kMostJsonBytes), kMainMember);
  recording.manifest = std::move(manifest);
  for (const auto& [name, member] : zip.members()) {
    if (name.starts_with(kBlobFolder) && !name.ends_with('/')) {
      recording.blobs[name.substr(kBlobFolder.size())] = zip.unpack(name);
    }
  }
  check_blobs(recording);
  return recording;
}

Error last_system_error() { return Error(std::generic_category().message(errno)); }

class OpenFile {
 public:
  explicit OpenFile(int descriptor) : descriptor_(descriptor) {
    if (descriptor < 0) throw last_system_error();
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { ::close(descriptor_); }

  [[nodiscard]] std::size_t size() const {
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0) throw last_system_error();
    if (!S_ISREG(status.st_mode)) throw Error("it is not a regular file");
    return status.st_size;
  }

  [[nodiscard]] std::string read_at(std::size_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    for (std::size_t done = 0; done < size;) {
      const ssize_t count =
          ::pread(descriptor_, &bytes[done], size - done, static_cast<off_t>(offset + done));
      if (count == 0) throw Error("it shrank while it was being read");
      if (count < 0 && errno != EINTR) throw last_system_error();
      done += std::max<ssize_t>(count, 0);
    }
    return bytes;
  }

  void write_and_sync(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) throw last_system_error();
      bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
    // A network file system may report a full disk only now. EINVAL says that it cannot sync.
    if (::fdatasync(descriptor_) != 0 && errno != EINVAL) throw last_system_error();
  }

 private:
  int descriptor_;
};

template <typename Result>
Result read_from(const fs::path& path, Result (&read_zip)(const ZipReader&)) {
  try {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    const OpenFile file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    check_size(file.size(), kMostBytes, "the file");
    return read_zip(ZipReader(file.size(), std::bind_front(&OpenFile::read_at, &file)));
  } catch (const Error& error) {
    throw Error(printable("cannot read " + path.string() + ": " + error.what()));
  }
}

}  // namespace

std::string encode(const Recording& recording) {
  Json about = as_json(recording.manifest, Defaults::kLeftOut);
  about["format"] = kFormatName;
  about["version"] = kFormat;
  const std::string manifest = about.dump();
  const std::string main = as_json(recording, Defaults::kLeftOut).dump();

  check_size(manifest.size(), kMostManifestBytes, kManifestMember);
  check_json_limits(main, kMainMember);
  check_member_count(recording.blobs.size() + 2);
  check_blobs(recording);
  std::size_t unpacked = manifest.size() + main.size();
  for (const auto& [name, bytes] : recording.blobs) {
    check_blob_name(name);
    unpacked += bytes.size();
  }
  check_size(unpacked, kMostBytes, "its content");

  ZipWriter zip;
  zip.add(kManifestMember, manifest);
  zip.add(kMainMember, main);
  for (const auto& [name, bytes] : recording.blobs) zip.add(std::string(kBlobFolder) + name, bytes);
  std::string archive = std::move(zip).finish();
  check_size(archive.size(), kMostBytes, "the file");
  return archive;
}

Recording decode(std::string_view bytes) {
  return recording_in(ZipReader(bytes.size(), [bytes](std::size_t offset, std::size_t size) {
    return std::string(bytes.substr(offset, size));
  }));
}

void write(const Recording& recording, const fs::path& path) {
  try {
    const std::string bytes = encode(recording);
    std::string partial = path.parent_path() / ".dapdbg-XXXXXX";
    const OpenFile file(::mkostemp(partial.data(), O_CLOEXEC));
    try {
      file.write_and_sync(bytes);
      if (::rename(partial.c_str(), path.c_str()) != 0) throw last_system_error();
    } catch (...) {
      ::unlink(partial.c_str());
      throw;
    }
  } catch (const Error& error) {
    throw Error(printable("cannot write " + path.string() + ": " + error.what()));
  }
}

Recording read(const fs::path& path) { return read_from(path, recording_in); }

Manifest read_manifest(const fs::path& path) { return read_from(path, manifest_in); }

}  // namespace dapdbg::recording
