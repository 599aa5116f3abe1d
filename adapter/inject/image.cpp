#include "adapter/inject/image.hpp"

#include <algorithm>
#include <cstring>
#include <set>
#include <span>

namespace dapdbg::inject {
namespace {

struct GnuHashHeader {
  Elf64_Word bucket_count;
  Elf64_Word first_symbol;
  Elf64_Word bloom_words;
  Elf64_Word bloom_shift;
};

Elf64_Word gnu_hash(std::string_view name) {
  Elf64_Word hash = 5381;
  for (const char letter : name) hash = (hash * 33) + static_cast<unsigned char>(letter);
  return hash;
}

}  // namespace

std::vector<Image> Image::all_in(const AddressSpace& space) {
  // Only files with code are read: touching a mapped data set or a device could take long.
  std::set<std::string_view> with_code;
  for (const Mapping& mapping : space.mappings()) {
    if (mapping.executable && mapping.path.starts_with('/')) with_code.insert(mapping.path);
  }
  std::vector<Image> images;
  for (const Mapping& mapping : space.mappings()) {
    if (mapping.file_offset != 0 || !with_code.contains(mapping.path)) continue;
    Image image(space, mapping);
    if (image.read_program_headers()) images.push_back(std::move(image));
  }
  return images;
}

Image::Image(const AddressSpace& space, const Mapping& first)
    : space_(&space), path_(first.path), start_(first.start) {}

bool Image::read_program_headers() {
  const auto header = space_->read<Elf64_Ehdr>(start_);
  if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return false;
  if (header->e_ident[EI_CLASS] != ELFCLASS64) return false;

  std::vector<Elf64_Phdr> segments(header->e_phnum);
  if (!space_->read(start_ + header->e_phoff, std::as_writable_bytes(std::span(segments)))) {
    return false;
  }
  const auto first = std::ranges::find(segments, Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type);
  const auto dynamic = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (first == segments.end() || dynamic == segments.end()) return false;

  bias_ = start_ - (first->p_vaddr - first->p_offset);
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD) end_ = std::max(end_, bias_ + segment.p_vaddr + segment.p_memsz);
  }
  // A symbolizer may map a library's whole file as data. That copy has no code to call.
  const bool loaded = std::ranges::any_of(space_->mappings(), [this](const Mapping& mapping) {
    return mapping.executable && mapping.path == path_ && contains(mapping.start);
  });
  if (loaded) read_dynamic_section(bias_ + dynamic->p_vaddr);
  return symbols_ != 0 && strings_ != 0;
}

void Image::read_dynamic_section(Address address) {
  for (;; address += sizeof(Elf64_Dyn)) {
    const auto entry = space_->read<Elf64_Dyn>(address);
    if (!entry || entry->d_tag == DT_NULL) return;
    // glibc relocates these pointers in place; other loaders leave them as linked.
    const Address pointer = entry->d_un.d_ptr;
    const Address table = contains(pointer) ? pointer : bias_ + pointer;
    if (entry->d_tag == DT_SYMTAB) symbols_ = table;
    if (entry->d_tag == DT_STRTAB) strings_ = table;
    if (entry->d_tag == DT_GNU_HASH) gnu_hash_ = table;
    if (entry->d_tag == DT_HASH) sysv_hash_ = table;
  }
}

std::optional<Symbol> Image::find(std::string_view name) const {
  return gnu_hash_ != 0 ? find_by_gnu_hash(name) : find_by_scan(name);
}

std::optional<Symbol> Image::find_by_gnu_hash(std::string_view name) const {
  const auto header = space_->read<GnuHashHeader>(gnu_hash_);
  if (!header || header->bucket_count == 0) return std::nullopt;
  const Address buckets = gnu_hash_ + sizeof(*header) + (header->bloom_words * sizeof(Elf64_Xword));
  const Address chain = buckets + (header->bucket_count * sizeof(Elf64_Word));
  const Address bucket = buckets + (gnu_hash(name) % header->bucket_count * sizeof(Elf64_Word));

  for (auto index = space_->read<Elf64_Word>(bucket).value_or(0);
       index != 0 && index >= header->first_symbol; ++index) {
    if (const auto symbol = match(index, name)) return symbol;
    const auto link =
        space_->read<Elf64_Word>(chain + ((index - header->first_symbol) * sizeof(Elf64_Word)));
    if (!link || (*link & 1U) != 0) break;  // The low bit ends a bucket's chain.
  }
  return std::nullopt;
}

std::optional<Symbol> Image::find_by_scan(std::string_view name) const {
  // The older hash table is rare, so it serves only to count the symbols.
  const auto count = space_->read<Elf64_Word>(sysv_hash_ + sizeof(Elf64_Word)).value_or(0);
  for (Elf64_Word index = 0; index < count; ++index) {
    if (const auto symbol = match(index, name)) return symbol;
  }
  return std::nullopt;
}

std::optional<Symbol> Image::match(Elf64_Word index, std::string_view name) const {
  const auto entry = space_->read<Elf64_Sym>(symbols_ + (index * sizeof(Elf64_Sym)));
  if (!entry || entry->st_shndx == SHN_UNDEF) return std::nullopt;
  std::string text(name.size() + 1, '\0');
  if (!space_->read(strings_ + entry->st_name, std::as_writable_bytes(std::span(text))) ||
      !text.starts_with(name) || text.back() != '\0') {
    return std::nullopt;
  }
  return Symbol{.address = bias_ + entry->st_value, .size = entry->st_size};
}

}  // namespace dapdbg::inject
