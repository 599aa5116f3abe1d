#include "runtime/engine/source_files.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "runtime/engine/copies.hpp"

namespace dapdbg::engine {
namespace {

bool is_under(const std::string& path, const std::string& folder) {
  return path.starts_with(folder) && path[folder.size()] == '/';
}

}  // namespace

const std::string& SourceFile::path_to_show() const {
  if (!original.empty()) return original;
  return is_relative() ? real_path : name;
}

bool SourceFile::can_stop_at(int line) const {
  if (origins.empty()) return line > 0;
  const auto found = origins.find(line);
  return found != origins.end() && found->second.stops;
}

void SourceFiles::set_layout(Layout layout) {
  layout_ = std::move(layout);
  first_folder_ = paths_.resolve(".");
  for (std::string& folder : layout_.libraries) folder = paths_.resolve(folder);
}

SourceFile& SourceFiles::named(const std::string& name) {
  if (!name.starts_with('/') && !name.starts_with('<')) return named_relatively(name);
  const auto [entry, is_new] = files_.try_emplace(name);
  if (!is_new) return entry->second;
  // Each forked worker meets some of our own files anew, and never stops in them.
  const bool is_ours = !layout_.package.empty() && is_under(name, layout_.package);
  entry->second = {.name = name, .real_path = is_ours ? name : paths_.resolve(name), .origins = {}};
  return entry->second;
}

SourceFile& SourceFiles::named_relatively(const std::string& name) {
  Meanings& meanings = relative_[name];
  std::string real_path = paths_.resolve(name);
  if (!real_path.starts_with('/')) {
    if (meanings.latest != nullptr) return *meanings.latest;
    const std::string first = first_folder_ + "/" + name;
    if (!name.empty() && access(first.c_str(), F_OK) == 0) real_path = paths_.resolve(first);
  }
  const SourceFile file{.name = name, .real_path = real_path};
  meanings.latest = &meanings.files.try_emplace(real_path, file).first->second;
  return *meanings.latest;
}

bool SourceFiles::has_run(const std::string& real_path) const {
  return std::ranges::any_of(files_,
                             [&](const auto& each) {
                               return each.second.compared_with != 0 &&
                                      each.second.real_path == real_path;
                             }) ||
         std::ranges::any_of(
             relative_, [&](const auto& each) { return each.second.files.contains(real_path); });
}

std::vector<link::BreakpointRefused> SourceFiles::find_original(SourceFile& file,
                                                                const BreakpointTable& table) {
  std::vector<link::BreakpointRefused> refused;
  file.compared_with = table.serial();
  std::vector<std::pair<std::string, Likeness>> namesakes;
  for (const std::string& path : table.namesakes_of(file.real_path)) {
    namesakes.emplace_back(path, compare_files(file.real_path, path));
    if (file.original == path) file.original.clear();  // The user may have edited it since.
  }
  const bool is_sure = std::ranges::count(namesakes | std::views::values, Likeness::kCopy) == 1;
  for (const auto& [path, likeness] : namesakes) {
    if (likeness == Likeness::kCopy && is_sure) {
      file.original = path;
    } else if (likeness != Likeness::kUnrelated && !has_run(path)) {
      const std::string reason =
          "the job runs " + file.real_path +
          (likeness == Likeness::kDifferentCopy
               ? ", which differs from this file. Install or copy this one again"
               : ", which is the same as this file but may not be a copy of it. Set the breakpoint "
                 "there, or set `pathMappings`");
      for (const link::Breakpoint* each : table.in_file(path))
        refused.push_back({each->id, reason});
    }
  }
  return refused;
}

Owner SourceFiles::owner(const SourceFile& file, const link::Config& config) const {
  const SourceFile& source = file.origins.empty() ? file : *file.origins.begin()->second.file;
  if (is_under(source.name, layout_.package) || source.name.starts_with("<frozen importlib") ||
      source.name.starts_with("<dapdbg")) {
    return Owner::kDebugger;
  }
  const std::string& real_path = source.original.empty() ? source.real_path : source.original;
  for (const link::CodeRule& rule : config.rules) {
    for (const std::string* path : {&source.name, &real_path}) {
      if (fnmatch(rule.glob.c_str(), path->c_str(), 0) == 0) {
        return rule.include ? Owner::kUser : Owner::kLibrary;
      }
    }
  }
  return config.just_my_code && is_library(real_path) ? Owner::kLibrary : Owner::kUser;
}

bool SourceFiles::is_spared(const SourceFile& file) const {
  return std::ranges::any_of(
      spared_, [&](const std::string& prefix) { return file.name.starts_with(prefix); });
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
