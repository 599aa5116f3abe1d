#include "adapter/dap/handlers.hpp"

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

/// Replies with `make_body(modules)` for the oldest process, with paths as the client knows them.
template <typename MakeBody>
void with_modules(Session& session, const Request& request, MakeBody make_body) {
  core::Job& job = session.job();
  const core::Process& process = job.processes().first();
  const auto done = request.on_answer([&job, hello = process.hello, make_body](auto& found) {
    for (link::Module& module : found.items)
      module.path = job.paths().to_client(module.path, hello);
    return make_body(found.items);
  });
  request.cancels(job.processes().ask({process.id}, link::ModulesQuery{}, done));
}

void modules(Session& session, const Request& request) {
  const int start = std::max(request.arguments().integer("startModule", 0), 0);
  const int count = request.arguments().integer("moduleCount", 0);
  with_modules(session, request, [=](const std::vector<link::Module>& all) {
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
  with_modules(session, request, [](const std::vector<link::Module>& all) {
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
