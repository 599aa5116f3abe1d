#include "runtime/cpython/stops/answers.hpp"

#include <chrono>
#include <map>
#include <thread>

#include "runtime/cpython/capi/convert.hpp"
#include "runtime/cpython/capi/signals.hpp"
#include "runtime/cpython/capi/threads.hpp"
#include "runtime/cpython/sampler/without_gil.hpp"
#include "runtime/cpython/state/session.hpp"
#include "runtime/link/connection.hpp"

namespace dapdbg::cpython {
namespace {

/// The Python identifier of the thread that is answering each question.
std::map<std::int32_t, unsigned long>& under_way() {
  static auto& instance = *new std::map<std::int32_t, unsigned long>;
  return instance;
}

/// `ask` returns the reply as a dict, or a string that says why there is none.
template <typename Query>
link::Reply ask_inspector(link::NativeThread thread, const Query& query, Ref& signalled) {
  const Ref ask = import_from("dapdbg._inspector.queries", "ask");
  const Ref fields = ask ? to_python(query) : Ref();
  const Ref result(fields
                       ? PyObject_CallFunction(ask.get(), "siO", Query::kName, thread, fields.get())
                       : nullptr);
  if (!result && is_from_signal_handler()) {
    signalled = take_error();
    return link::Failure{"interrupted by the program's signal handler: " +
                         describe_error(signalled)};
  }
  if (!result) return link::Failure{describe_error(take_error())};
  if (PyUnicode_Check(result.get())) return link::Failure{to_text(result.get())};
  typename Query::Reply reply;
  if (from_python(result.get(), reply)) return reply;
  return link::Failure{std::string("dapdbg made a malformed reply to ") + Query::kName};
}

/// An exception that lands in importlib's own code can leave a lock held, and the program hung.
bool is_in_importlib(unsigned long thread) {
  bool is_there = false;
  for_each_thread(
      [&](PyThreadState* state) {
        const Ref top(state->thread_id == thread ? PyThreadState_GetFrame(state) : nullptr);
        if (!top) return;
        PyObject* file = Ref(PyFrame_GetCode(top.frame())).code()->co_filename;
        is_there = is_there || to_text(file).starts_with("<frozen importlib");
      },
      Threads::kOursToo);
  return is_there;
}

/// Keeps an interruption that came too late from reaching the program's own code.
void drop_pending_interruption(unsigned long thread) {
  const PyThreadState* state = PyThreadState_Get();
  if (state->async_exc == nullptr) return;
  const Ref cancelled = import_from("dapdbg._base.errors", "Cancelled");
  if (state->async_exc == cancelled.get()) PyThreadState_SetAsyncExc(thread, nullptr);
  PyErr_Clear();
}

}  // namespace

bool runs_program_code(const link::Query& query) {
  return link::holds_any<link::EvaluateQuery, link::EvaluateHereQuery, link::SetExpressionQuery,
                         link::SetVariableQuery, link::VariablesQuery, link::PrepareReplayQuery,
                         link::ReloadEditsQuery, link::ExtensionQuery, link::CaptureQuery>(query);
}

Ref answer(engine::Inquiry& inquiry, const std::function<void()>& prepare) {
  const Exclusive exclusive;
  runtime::Connection* asker = session::connection();
  if (asker == nullptr || !inquiry.claim()) return {};
  const runtime::Connection::HeartbeatGuard heartbeat(*asker);
  if (prepare) prepare();
  Ref signalled;
  const link::Question& question = inquiry.question;
  const unsigned long thread = PyThread_get_thread_ident();
  if (runs_program_code(question.query)) under_way()[question.id] = thread;
  link::Reply reply = std::visit(
      [&]<typename Query>(const Query& query) {
        if constexpr (requires { Query::kName; }) {
          return ask_inspector(question.thread, query, signalled);
        } else {
          return answer_by_sampling(question);
        }
      },
      question.query);
  under_way().erase(question.id);
  drop_pending_interruption(thread);
  if (session::connection() == asker) session::send(link::Answer{question.id, std::move(reply)});
  return signalled;
}

void interrupt_answer(std::optional<std::int32_t> question) {
  const Exclusive exclusive;
  if (under_way().empty()) return;
  const Ref cancelled = import_from("dapdbg._base.errors", "Cancelled");
  for (const auto& [id, thread] : std::map(under_way())) {
    if (!cancelled || id != question.value_or(id)) continue;
    while (under_way().contains(id) && is_in_importlib(thread)) {
      const WithoutGil unlocked;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    if (under_way().contains(id)) PyThreadState_SetAsyncExc(thread, cancelled.get());
  }
}

void forget_answers() { under_way().clear(); }

}  // namespace dapdbg::cpython
