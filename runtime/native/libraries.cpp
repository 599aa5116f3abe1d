#include "runtime/native/libraries.hpp"

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <span>

#include "protocol/framing/text.hpp"
#include "runtime/os/files.hpp"

namespace dapdbg::native {
namespace {

std::string own_executable() {
  std::array<char, PATH_MAX> path{};
  return readlink("/proc/self/exe", path.data(), path.size() - 1) > 0 ? path.data() : "";
}

}  // namespace

Libraries::Libraries() {
  const auto add = [](dl_phdr_info* loaded, std::size_t /*size*/, void* argument) {
    auto& self = *static_cast<Libraries*>(argument);
    for (const auto& header : std::span(loaded->dlpi_phdr, loaded->dlpi_phnum)) {
      if (header.p_type != PT_LOAD || (header.p_flags & PF_X) == 0) continue;
      const Address begin = loaded->dlpi_addr + header.p_vaddr;
      self.segments_.push_back({begin, begin + header.p_memsz, self.libraries_.size()});
    }
    const std::string name = loaded->dlpi_name;
    self.libraries_.push_back({name.empty() ? own_executable() : name, loaded->dlpi_addr});
    return 0;
  };
  dl_iterate_phdr(add, this);
  std::ranges::sort(segments_, {}, &Segment::begin);
}

const Library* Libraries::at(Address address) const {
  const auto found = std::ranges::upper_bound(segments_, address, {}, &Segment::end);
  const bool is_inside = found != segments_.end() && found->begin <= address;
  return is_inside ? &libraries_[found->library] : nullptr;
}

std::string file_mapped_at(Address address) {
  const std::string maps = os::read_file("/proc/self/maps").value_or("");
  for (const std::string_view line : framing::split(maps, '\n')) {
    const std::size_t slash = line.rfind('/');
    if (slash == std::string_view::npos) continue;
    char* dash = nullptr;
    const Address begin = std::strtoull(line.data(), &dash, 16);  // NOLINT(*-stringview-data-usage)
    if (begin <= address && address < std::strtoull(dash + 1, nullptr, 16)) {
      return std::string(line.substr(slash + 1));
    }
  }
  return "";
}

}  // namespace dapdbg::native
