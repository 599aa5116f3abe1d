#include "runtime/engine/source_files.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace dapdbg::engine {
namespace {

bool is_under(const std::string& path, const std::string& folder) {
  return path.starts_with(folder) && path[folder.size()] == '/';
}

}  // namespace

bool SourceFile::can_stop_at(int line) const {
  if (origins.empty()) return line > 0;
  const auto found = origins.find(line);
  return found != origins.end() && found->second.stops;
}

void SourceFiles::set_layout(Layout layout) {
  layout_ = std::move(layout);
  for (std::string& folder : layout_.libraries) folder = paths_.resolve(folder);
}

SourceFile& SourceFiles::named(const std::string& name) {
  const auto [entry, is_new] = files_.try_emplace(name);
  if (is_new) entry->second = {.name = name, .real_path = paths_.resolve(name), .origins = {}};
  return entry->second;
}

Owner SourceFiles::owner(const SourceFile& file, const link::Config& config) const {
  const SourceFile& original = file.origins.empty() ? file : *file.origins.begin()->second.file;
  if (is_under(original.name, layout_.package) || original.name.starts_with("<frozen importlib") ||
      original.name.starts_with("<dapdbg")) {
    return Owner::kDebugger;
  }
  for (const link::CodeRule& rule : config.rules) {
    for (const std::string* path : {&original.name, &original.real_path}) {
      if (fnmatch(rule.glob.c_str(), path->c_str(), 0) == 0) {
        return rule.include ? Owner::kUser : Owner::kLibrary;
      }
    }
  }
  return config.just_my_code && is_library(original.real_path) ? Owner::kLibrary : Owner::kUser;
}

bool SourceFiles::is_library(const std::string& real_path) const {
  if (real_path == "<string>") return !layout_.runs_command;
  if (real_path.starts_with('<')) {
    return !real_path.starts_with("<stdin") && !real_path.starts_with("<ipython-input");
  }
  return real_path.find("/site-packages/") != std::string::npos ||
         real_path.find("/dist-packages/") != std::string::npos ||
         std::ranges::any_of(layout_.libraries, [&](const std::string& folder) {
           return is_under(real_path, folder);
         });
}

}  // namespace dapdbg::engine
