#include "adapter/dap/handlers.hpp"

#include <set>

namespace dapdbg::dap {
namespace {

void source(Session& session, const Request& request) {
  const Fields arguments = request.arguments();
  core::Job& job = session.job();
  const core::SourceId id{arguments.object("source").integer(
      "sourceReference", arguments.integer("sourceReference", 0))};
  const auto done = request.on_answer([](const link::Text& found) {
    return Json{{"content", found.text}, {"mimeType", "text/x-python"}};
  });
  if (id != core::SourceId{}) {
    const core::Inspection::SourcePlace& place = job.inspection().find(id);
    job.processes().ask({place.process}, link::SourceQuery{place.name}, done);
  } else {
    // A client asks by path for a file that it cannot find on its own host.
    const core::Process& process = job.processes().first();
    const std::string path = job.paths().to_process(source_path(session, arguments), process.hello);
    job.processes().ask({process.id}, link::SourceQuery{path}, done);
  }
}

using Modules = std::vector<link::Module>;

/// Asks each process in turn for the modules that are not yet `known`. One that fails, as when it
/// has just ended, is left out unless it is the first.
void gather_modules(core::Job& job, const Request& request, std::set<core::ProcessId> processes,
                    Modules known, std::function<Json(const Modules&)> make_body) {
  std::erase_if(processes, [&](core::ProcessId id) { return !job.processes().all().contains(id); });
  if (processes.empty()) {
    request.reply(make_body(known));
    return;
  }
  const core::Process& process = job.processes().at(processes.extract(processes.begin()).value());
  const auto done = [=, &job, hello = process.hello](auto result) mutable {
    if (!request.is_open()) return;
    if (auto* found = std::get_if<0>(&result)) {
      std::set<std::string> names;
      for (const link::Module& module : known) names.insert(module.name);
      for (link::Module& module : found->items) {
        module.path = job.paths().to_client(module.path, hello);
        if (!names.contains(module.name)) known.push_back(std::move(module));
      }
    } else if (known.empty()) {
      request.fail(std::get<core::Error>(result).what());
      return;
    }
    gather_modules(job, request, std::move(processes), std::move(known), std::move(make_body));
  };
  request.cancels(job.processes().ask({process.id}, link::ModulesQuery{}, done));
}

/// The oldest process and those at a stop. A hundred running workers would only repeat them.
void with_modules(Session& session, const Request& request,
                  std::function<Json(const Modules&)> make_body) {
  core::Job& job = session.job();
  std::set processes{job.processes().first().id};
  for (const core::ThreadId parked : job.stops().parked()) {
    processes.insert(job.threads().at(parked).place.process);
  }
  gather_modules(job, request, std::move(processes), {}, std::move(make_body));
}

void modules(Session& session, const Request& request) {
  const int start = std::max(request.arguments().integer("startModule", 0), 0);
  const int count = request.arguments().integer("moduleCount", 0);
  with_modules(session, request, [=](const Modules& all) {
    Json page = Json::array();
    for (auto index = static_cast<std::size_t>(start);
         index < all.size() && (count <= 0 || std::ssize(page) < count); ++index) {
      const link::Module& module = all[index];
      Json& described = page.emplace_back(
          Json{{"id", module.name}, {"name", module.name}, {"isUserCode", module.user_code}});
      if (!module.path.empty()) described["path"] = module.path;
      if (!module.version.empty()) described["version"] = module.version;
    }
    return Json{{"modules", page}, {"totalModules", all.size()}};
  });
}

void loaded_sources(Session& session, const Request& request) {
  with_modules(session, request, [](const Modules& all) {
    Json sources = Json::array();
    for (const link::Module& module : all) {
      if (module.path.ends_with(".py")) sources.push_back(describe_source(module.path));
    }
    return Json{{"sources", sources}};
  });
}

}  // namespace

Handlers source_handlers() {
  return {{"source", source}, {"modules", modules}, {"loadedSources", loaded_sources}};
}

Json describe_source(const std::string& path) {
  return {{"name", path.substr(path.find_last_of("/\\") + 1)}, {"path", path}};
}

std::string source_path(Session& session, const Fields& arguments) {
  const Fields source = arguments.object("source");
  if (const core::SourceId id{source.integer("sourceReference", 0)}; id != core::SourceId{}) {
    return session.job().inspection().find(id).name;
  }
  std::string path = source.text("path");
  if (path.empty()) throw core::Error("`source.path` is empty");
  return path;
}

}  // namespace dapdbg::dap
