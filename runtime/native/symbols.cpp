#include "runtime/native/symbols.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <memory>

namespace dapdbg::native {
namespace {

/// The biases of the libraries that libbacktrace is shown. Null outside a copy of the process.
const std::set<Address>* shown_libraries = nullptr;

std::string demangle(const char* name) {
  if (name == nullptr) return "";
  // Any other name could pass for a type's: `f` is `float`.
  if (!std::string_view(name).starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
  if (!plain) return name;
  const std::string_view text = plain.get();
  return std::string(text.substr(0, text.find(" [clone .")));  // The optimizer's copy, or a part.
}

/// A relative path is from where the compiler ran, which is often a folder above the library.
std::string find_source(const std::string& path, const Library& library) {
  if (path.empty() || path.starts_with('/') || !library.path.starts_with('/')) return path;
  for (std::filesystem::path folder = library.path; folder.has_relative_path();) {
    folder = folder.parent_path();
    std::string found = (folder / path).lexically_normal();
    if (access(found.c_str(), R_OK) == 0) return found;
  }
  return path;
}

}  // namespace

#ifdef DAPDBG_BACKTRACE_PREFIX

// The copy in GCC's C++ library has no header, and a prefix on its names.
using OnError = void (*)(void* data, const char* message, int error);
using OnLine = int (*)(void* data, Address pc, const char* path, int line, const char* function);
using OnSymbol = void (*)(void* data, Address pc, const char* name, Address start, Address size);
void* create_state(const char* executable, int is_threaded, OnError on_error,
                   void* data) asm(DAPDBG_BACKTRACE_PREFIX "backtrace_create_state");
int find_lines(void* state, Address pc, OnLine on_line, OnError on_error,
               void* data) asm(DAPDBG_BACKTRACE_PREFIX "backtrace_pcinfo");
int find_symbol(void* state, Address pc, OnSymbol on_symbol, OnError on_error,
                void* data) asm(DAPDBG_BACKTRACE_PREFIX "backtrace_syminfo");

namespace {

void ignore_error(void* /*data*/, const char* /*message*/, int /*error*/) {}

void* open_symbols() { return create_state("/proc/self/exe", 0, ignore_error, nullptr); }

std::vector<Symbol> look_up(void* state, Address address) {
  if (state == nullptr) return {{}};
  std::vector<Symbol> symbols;
  const auto add = [](void* data, Address /*pc*/, const char* path, int line, const char* name) {
    static_cast<std::vector<Symbol>*>(data)->push_back(
        {demangle(name), path != nullptr ? path : "", line});
    return 0;
  };
  find_lines(state, address, add, ignore_error, &symbols);
  if (symbols.empty()) symbols.emplace_back();
  // DWARF gives a function that is not exported no scope, where the symbol table does.
  const auto rename = [](void* data, Address /*pc*/, const char* name, Address, Address) {
    std::string& function = static_cast<Symbol*>(data)->function;
    if (name != nullptr && (function.empty() || std::string_view(name).starts_with("_Z"))) {
      function = demangle(name);
    }
  };
  find_symbol(state, address, rename, ignore_error, &symbols.back());
  return symbols;
}

}  // namespace

#else

namespace {

void* open_symbols() { return nullptr; }

std::vector<Symbol> look_up(void* /*state*/, Address address) {
  Dl_info exported{};
  dladdr(reinterpret_cast<void*>(address), &exported);
  return {{demangle(exported.dli_sname)}};
}

}  // namespace

#endif

Symbols::Symbols(const std::set<const Library*>& wanted) : state_(open_symbols()) {
  auto* biases = new std::set<Address>;
  for (const Library* library : wanted) biases->insert(library->bias);
  shown_libraries = biases;
}

const std::vector<Symbol>& Symbols::at(Address address, const Library& library) {
  const auto [entry, is_new] = found_.try_emplace(address);
  if (!is_new) return entry->second;
  entry->second = look_up(state_, address);
  for (Symbol& symbol : entry->second) symbol.path = find_source(symbol.path, library);
  return entry->second;
}

// libbacktrace reads every library that the loader lists, which takes seconds for a framework's.
// NOLINTBEGIN(*-reserved-identifier, cert-dcl*, *-identifier-naming): the linker chose the names.
extern "C" {

using VisitLibrary = int (*)(dl_phdr_info*, std::size_t, void*);
int __real_dl_iterate_phdr(VisitLibrary visit, void* data);

int __wrap_dl_iterate_phdr(VisitLibrary visit, void* data) {
  if (shown_libraries == nullptr) return __real_dl_iterate_phdr(visit, data);
  std::pair visitor(visit, data);
  const auto filter = [](dl_phdr_info* library, std::size_t size, void* argument) {
    const auto& [inner, inner_data] = *static_cast<decltype(visitor)*>(argument);
    return shown_libraries->contains(library->dlpi_addr) ? inner(library, size, inner_data) : 0;
  };
  return __real_dl_iterate_phdr(filter, &visitor);
}
}
// NOLINTEND(*-reserved-identifier, cert-dcl*, *-identifier-naming)

}  // namespace dapdbg::native
