#include "adapter/dap/survey.hpp"

#include "adapter/dap/debuggee.hpp"
#include "protocol/framing/text.hpp"

namespace dapdbg::dap {
namespace {

using namespace std::chrono_literals;

/// For an answer that needs no GIL, only a process that is frozen takes this long.
constexpr auto kSurveyTimeout = 5s;
/// Names and waits do need the GIL, and a survey goes on without them.
constexpr auto kActivityTimeout = 2s;
constexpr auto kEvaluationTimeout = 30s;

/// A JSON object for each place that was asked. It has `pid` and `host`, and `error` if it failed.
using Answers = std::map<core::Place, Json>;

Json read_answer(const core::Result<link::Text>& result) {
  if (const auto* error = std::get_if<core::Error>(&result)) return {{"error", error->what()}};
  // A file's name need not be UTF-8. Writing it out and reading it back mends that.
  const auto text = Json::parse(to_text(std::get<0>(result).text)).get<std::string>();
  Json answer = Json::parse(text, nullptr, false);
  return answer.is_object() ? answer : Json{{"error", "a malformed answer"}};
}

std::vector<core::Place> every_process(core::Job& job) {
  std::vector<core::Place> places;
  for (const auto& [id, process] : job.processes().all()) places.push_back({id});
  return places;
}

/// Asks them all at once, so an expression with a collective in it completes. `done` is called only
/// if the session is still there, and therefore its job.
void gather(Session& session, core::Job& job, const std::vector<core::Place>& places,
            const link::ExtensionQuery& query, std::chrono::seconds timeout,
            const std::function<void(Answers)>& done) {
  struct Round {
    Answers answers;
    std::vector<core::QuestionId> questions;
    os::Ticket deadline;
  };
  const auto round = std::make_shared<Round>();
  const std::weak_ptr<Session> asker = session.weak_from_this();
  for (const core::Place place : places) {
    const link::Hello& hello = job.processes().at(place.process).hello;
    const Json origin = {{"pid", hello.pid}, {"host", hello.host}, {"program", hello.program}};
    round->questions.push_back(job.processes().ask(place, query, [=](const auto& result) {
      (round->answers[place] = read_answer(result)).update(origin);
      if (round->answers.size() < round->questions.size()) return;
      round->deadline.reset();
      if (!asker.expired()) done(std::move(round->answers));
    }));
  }
  // The job owns the round, through its questions, so this timer cannot outlive the job.
  round->deadline = session.loop().after(timeout, [&job, timeout, questions = round->questions] {
    const std::string why = "no answer in " + std::to_string(timeout.count()) + " s";
    for (const core::QuestionId question : std::vector(questions)) {
      job.processes().cancel(question, why);
    }
  });
  if (places.empty()) done({});
}

link::ExtensionQuery named(const char* name, const Json& arguments = Json::object()) {
  return {.name = name, .arguments = to_text(arguments)};
}

Json as_list(const Answers& answers) {
  return list_of(answers, [](const auto& entry) { return entry.second; });
}

/// Only the parent knows what it awaits, and only the worker knows which sample it is on.
Waits waits_in(const Answers& activities) {
  Waits waits;
  for (const auto& [place, process] : activities) {
    for (const Json& thread : process.value("threads", Json::array())) {
      if (!thread.contains("awaits")) continue;
      std::string& text = waits[{place.process, thread.at("thread")}] = thread.at("awaits");
      for (const auto& [other_place, other] : activities) {
        if (other.at("pid") == thread.at("awaitedPid") && other.at("host") == process.at("host") &&
            other.contains("doing")) {
          text += ", which is " + other.at("doing").get<std::string>();
        }
      }
    }
  }
  return waits;
}

void add_activities(Answers& stacks, const Answers& activities) {
  const Waits waits = waits_in(activities);
  for (auto& [place, process] : stacks) {
    if (!process.contains("threads") || !activities.contains(place)) continue;
    const Json names = activities.at(place).value("threads", Json::array());
    for (Json& thread : process["threads"]) {
      for (const Json& each : names) {
        if (each.at("thread") == thread.at("thread")) thread["name"] = each.at("name");
      }
      const auto wait = waits.find({place.process, thread.at("thread")});
      if (wait != waits.end()) thread["awaits"] = wait->second;
    }
  }
}

core::Job& job_to_look_at(Session& session, const Request& request) {
  if (!session.is_admitted()) session.admit(request.arguments());
  return session.debuggee().job_to_look_at();
}

void stacks(Session& session, const Request& request) {
  core::Job& job = job_to_look_at(session, request);
  const auto name_threads = [&session, &job, request](Answers found) {
    for (const core::ThreadId parked : job.stops().parked()) {
      const core::Place place = job.threads().at(parked).place;
      const auto process = found.find({place.process});
      if (process == found.end() || !process->second.contains("threads")) continue;
      for (Json& thread : process->second["threads"]) {
        if (thread.at("thread") == place.thread) thread["state"] = "stopped";
      }
    }
    gather(session, job, every_process(job), named("activity"), kActivityTimeout,
           [request, found = std::move(found)](const Answers& activities) {
             Answers all = found;
             add_activities(all, activities);
             request.reply({{"processes", as_list(all)}});
           });
  };
  gather(session, job, every_process(job), named("stacks"), kSurveyTimeout, name_threads);
}

void gil(Session& session, const Request& request) {
  core::Job& job = job_to_look_at(session, request);
  gather(session, job, every_process(job), named("gil"), kSurveyTimeout,
         [request](const Answers& found) { request.reply({{"processes", as_list(found)}}); });
}

/// Each parked thread answers for itself, and each process that has none answers once.
void ask_everyone(Session& session, const std::string& expression,
                  std::function<void(const Json&)> done) {
  core::Job& job = session.job();
  std::vector<core::Place> places = every_process(job);
  for (const core::ThreadId parked : job.stops().parked()) {
    const core::Place place = job.threads().at(parked).place;
    std::erase(places, core::Place{place.process});
    places.push_back(place);
  }
  gather(session, job, places, named("evaluateHere", {{"expression", expression}}),
         kEvaluationTimeout, [done = std::move(done)](Answers answers) {
           std::erase_if(answers,
                         [](const auto& each) { return each.second.contains("launcher"); });
           for (auto& [place, answer] : answers) {
             answer.emplace("name", "pid " + answer.at("pid").dump());
           }
           Json sorted = as_list(answers);
           std::stable_sort(sorted.begin(), sorted.end(), [](const Json& one, const Json& other) {
             return one.at("name") < other.at("name");
           });
           done(sorted);
         });
}

void evaluate_all(Session& session, const Request& request) {
  ask_everyone(session, request.arguments().text("expression"),
               [request](const Json& answers) { request.reply({{"answers", answers}}); });
}

std::size_t width_of(const std::string& text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
}

std::string one_line(const Json& value) {
  std::string text = value;
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' '; }, ' ');
  return text;
}

std::string tabulate(const Json& answers) {
  std::size_t width = 0;
  for (const Json& answer : answers) width = std::max(width, width_of(answer.at("name")));
  std::map<std::string, std::string> first_with;
  std::string table;
  for (const Json& answer : answers) {
    const std::string name = one_line(answer.at("name"));
    if (!table.empty()) table += '\n';
    table += name + std::string(width - width_of(name) + 2, ' ');
    table += one_line(answer.at(answer.contains("error") ? "error" : "value"));
    if (answer.contains("error")) continue;
    const auto [first, is_new] = first_with.try_emplace(answer.at("digest"), name);
    if (!is_new) table += "  (same as " + first->second + ")";
  }
  return table;
}

void reply_with_text(const Request& request, const std::string& text) {
  request.reply({{"result", text}, {"variablesReference", 0}});
}

}  // namespace

Handlers survey_handlers() {
  return {{"dapdbg/stacks", stacks}, {"dapdbg/gil", gil}, {"dapdbg/evaluateAll", evaluate_all}};
}

bool run_console_command(Session& session, const Request& request) {
  const std::string typed = request.arguments().text("expression");
  const std::string_view line = framing::trim(typed);
  if (request.arguments().text("context", "repl") != "repl" || !line.starts_with('%')) return false;
  const std::string_view command = line.substr(0, line.find_first_of(" \t\r\n"));
  const std::string rest(framing::trim(line.substr(command.size())));
  if (command == "%all") {
    if (rest.empty()) throw core::Error("`%all` needs an expression");
    ask_everyone(session, rest,
                 [request](const Json& answers) { reply_with_text(request, tabulate(answers)); });
  } else if (line == "%continue") {
    core::Job& job = session.job();
    const std::size_t count = job.stops().parked().size();
    job.stops().resume_all();
    reply_with_text(request,
                    "continued " + std::to_string(count) + (count == 1 ? " thread" : " threads"));
    const auto& threads = job.threads().all();
    if (!threads.empty()) job.observer().continued(threads.begin()->first, true);
  } else {
    return false;
  }
  return true;
}

void find_waits(Session& session, std::function<void(const Waits&)> done) {
  core::Job& job = session.job();
  gather(session, job, every_process(job), named("activity"), kActivityTimeout,
         [done = std::move(done)](const Answers& activities) { done(waits_in(activities)); });
}

void accept_local_clients(os::Loop& loop, link::Hub& hub) {
  struct LocalClients {
    std::map<os::Stream*, std::shared_ptr<Session>> sessions;
    ~LocalClients() {
      for (const auto& [stream, session] : sessions) stream->close();
    }
  };
  hub.on_client([&loop, &hub, all = std::make_shared<LocalClients>()](
                    const std::shared_ptr<os::Stream>& stream, link::Trust trust,
                    std::string_view first_bytes) {
    const auto forget = [weak = std::weak_ptr(all), key = stream.get()] {
      if (const auto still = weak.lock()) still->sessions.erase(key);
    };
    auto& session = all->sessions[stream.get()];
    session =
        std::make_shared<Session>(loop, Session::Setup{stream, std::move(trust), &hub, forget});
    session->receive(first_bytes);
  });
}

}  // namespace dapdbg::dap
