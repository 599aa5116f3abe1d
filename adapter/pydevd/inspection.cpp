#include "adapter/pydevd/inspection.hpp"

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "adapter/pydevd/breakpoints.hpp"
#include "adapter/pydevd/crash.hpp"
#include "protocol/framing/text.hpp"
#include "protocol/pydevd/replies.hpp"

namespace dapdbg::pydevd {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Variable, name, type, module, value, shape,
                                                element_type, has_children, is_error, is_returned)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Completion, name, documentation, parameters, kind)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CellStyle, kind, format, min, max)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Column, label, style)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableLabels, columns, rows)

namespace {

using Format = std::function<Message(const Json&)>;

core::FrameId frame_of(const FrameAddress& at) {
  const auto id = framing::parse_number<std::int32_t>(at.frame);
  if (!id) throw core::Error("there is no frame " + at.frame);
  return core::FrameId{*id};
}

link::ExtensionQuery query(const char* action, Json arguments) {
  arguments["action"] = action;
  return {.name = "pycharm",
          .arguments = arguments.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

/// Replies whatever happens, since the IDE would wait a minute for nothing.
core::Done<link::Text> replying(Channel& channel, Sequence sequence, Format format) {
  return [&channel, sequence, format = std::move(format)](core::Result<link::Text> result) {
    try {
      if (const auto* error = std::get_if<core::Error>(&result)) throw core::Error(*error);
      channel.reply(sequence, format(Json::parse(std::get<0>(result).text)));
    } catch (const std::exception& error) {
      channel.reply(sequence, error_reply(error.what()));
    }
  };
}

Format as_variables(Command command) {
  return [command](const Json& body) {
    return variables_reply(command, body.at("variables").get<std::vector<Variable>>());
  };
}

Message as_completions(const Json& body) {
  return completions_reply(body.at("completions").get<std::vector<Completion>>());
}

Message as_array(const Json& body) {
  ArrayChunk chunk;
  body.at("expression").get_to(chunk.expression);
  body.at("size").at(0).get_to(chunk.total_rows);
  body.at("size").at(1).get_to(chunk.total_columns);
  body.at("style").get_to(chunk.style);
  body.at("cells").get_to(chunk.cells);
  if (body.contains("labels")) chunk.labels = body.at("labels").get<TableLabels>();
  return array_reply(chunk);
}

std::string text_of(const link::Text& reply) { return Json::parse(reply.text).at("text"); }

}  // namespace

void Inspection::answer(Sequence sequence, const GetFrame& request) {
  if (CrashedFrame frame(job_, channel_, sequence, frame_of(request.at)); frame) {
    frame.answer(request);
    return;
  }
  job_.inspection().ask_frame(
      frame_of(request.at),
      query("frame", {{"group", request.group}, {"with_returned", shows_return_values_}}),
      replying(channel_, sequence, as_variables(Command::kGetFrame)));
}

void Inspection::answer(Sequence sequence, const GetChildren& request) {
  if (CrashedFrame frame(job_, channel_, sequence, frame_of(request.at)); frame) {
    frame.answer(request);
    return;
  }
  job_.inspection().ask_frame(
      frame_of(request.at), query("children", {{"path", request.path}, {"offset", request.offset}}),
      replying(channel_, sequence, as_variables(Command::kGetChildren)));
}

void Inspection::answer(Sequence sequence, const Evaluate& request) {
  if (CrashedFrame frame(job_, channel_, sequence, frame_of(request.at)); frame) {
    frame.answer(request);
    return;
  }
  job_.inspection().ask_frame(
      frame_of(request.at),
      request.statements
          ? query("execute", {{"code", request.code}})
          : query("evaluate",
                  {{"code", request.code}, {"trim", request.trim}, {"keep_as", request.keep_as}}),
      replying(channel_, sequence, as_variables(Command::kEvaluate)));
}

void Inspection::answer(Sequence sequence, const Assign& request) {
  job_.inspection().ask_frame(
      frame_of(request.at),
      query("assign", {{"target", request.target}, {"code", request.expression}}),
      replying(channel_, sequence, as_variables(Command::kAssigned)));
}

void Inspection::answer(Sequence sequence, const ConsoleInput& request) {
  console_input_ =
      job_.inspection().ask_frame(frame_of(request.at), query("console", {{"code", request.code}}),
                                  replying(channel_, sequence, as_variables(Command::kEvaluate)));
}

void Inspection::handle(const InterruptConsole& /*request*/) {
  if (console_input_) job_.processes().cancel(*console_input_, "interrupted");
}

void Inspection::answer(Sequence sequence, const GetCompletions& request) {
  job_.inspection().ask_frame(frame_of(request.at), query("complete", {{"prefix", request.prefix}}),
                              replying(channel_, sequence, as_completions));
}

void Inspection::answer(Sequence sequence, const GetArray& request) {
  const std::vector window{request.first_row, request.first_column, request.rows, request.columns};
  job_.inspection().ask_frame(
      frame_of(request.at),
      query("table",
            {{"code", request.expression}, {"window", window}, {"format", request.format}}),
      replying(channel_, sequence, as_array));
}

void Inspection::answer(Sequence sequence, const LoadSource& request) {
  // The IDE does not say whose file it wants. It asks while it shows a stop.
  const std::vector<core::ThreadId> parked = job_.stops().parked();
  const core::Process& process =
      parked.empty() ? job_.processes().first()
                     : job_.processes().at(job_.threads().at(parked.front()).place.process);
  const link::SourceQuery source{job_.paths().to_process(request.file, process.hello)};
  job_.processes().ask({process.id}, source, [this, sequence](core::Result<link::Text> result) {
    const auto* error = std::get_if<core::Error>(&result);
    channel_.reply(sequence, error != nullptr ? error_reply(error->what())
                                              : source_reply(std::get<0>(result).text));
  });
}

void Inspection::log_text(core::FrameId frame, const std::string& expression,
                          std::function<void(std::string)> done) {
  job_.inspection().ask_frame(
      frame, query("log", {{"code", expression}}),
      [done = std::move(done)](core::Result<link::Text> result) {
        const auto* error = std::get_if<core::Error>(&result);
        done(error != nullptr ? error->what() : text_of(std::get<0>(result)));
      });
}

void Inspection::match_exception(core::FrameId frame,
                                 const std::vector<SetExceptionBreakpoint>& candidates,
                                 std::function<void(std::string)> done) {
  Json listed = Json::array();
  for (const SetExceptionBreakpoint& each : candidates) {
    listed.push_back({{"id", each.id}, {"class", class_of(each)}, {"condition", each.condition}});
  }
  job_.inspection().ask_frame(frame, query("match_exception", {{"breakpoints", listed}}),
                              [done = std::move(done)](core::Result<link::Text> result) {
                                const auto* reply = std::get_if<link::Text>(&result);
                                done(reply != nullptr ? text_of(*reply) : "");
                              });
}

std::vector<core::PathMapping> path_mappings_from_environment() {
  const char* text = std::getenv("PATHS_FROM_ECLIPSE_TO_PYTHON");
  std::vector<core::PathMapping> mappings;
  if (text == nullptr || *text == '\0') return mappings;
  try {
    for (auto& [local, remote] :
         Json::parse(text).get<std::vector<std::pair<std::string, std::string>>>()) {
      mappings.push_back({std::move(local), std::move(remote)});
    }
  } catch (const Json::exception&) {
    throw core::Error(
        R"(PATHS_FROM_ECLIPSE_TO_PYTHON must be JSON such as [["C:/project", "/srv/project"]])");
  }
  return mappings;
}

}  // namespace dapdbg::pydevd
