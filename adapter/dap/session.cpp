#include "adapter/dap/session.hpp"

#include "adapter/dap/debuggee.hpp"
#include "adapter/dap/handlers.hpp"
#include "adapter/os/log.hpp"

namespace dapdbg::dap {

Session::Session(os::Loop& loop, Setup setup)
    : loop_(loop),
      trust_(std::move(setup.trust)),
      channel_(std::move(setup.stream),
               {.message = [this](Json message) { handle(std::move(message)); },
                .malformed =
                    [this](const std::string& why) {
                      log::error(why);
                      send_output("important", "dapdbg: " + why + "\n");
                    },
                .closed = [this] { close(); }}),
      debuggee_(std::make_unique<Debuggee>(*this, setup.hub, std::move(setup.on_finished))) {
  channel_.set_unauthenticated(!trust_.rejection("").empty());
}

Session::~Session() = default;

void Session::close() {
  if (std::exchange(is_closed_, true)) return;
  channel_.close();
  profile.reset();
  if (relay_) relay_->close();
  debuggee_->leave(std::nullopt);
}

void Session::handle(Json message) {
  try {
    const Fields fields(message);
    const std::string type = fields.text("type");
    if (relay_) {
      relay_->forward(message);
    } else if (type == "request") {
      dispatch(Request(weak_from_this(), std::move(message)));
    } else if (type == "response") {
      auto awaited = reverse_requests_.extract(fields.integer("request_seq"));
      if (awaited && !fields.flag("success")) awaited.mapped()(fields.text("message", "refused"));
    } else {
      throw core::Error("`type` must be \"request\" or \"response\"");
    }
  } catch (const core::Error& error) {
    send_output("important", std::string("dapdbg: ignored a message: ") + error.what() + "\n");
  }
}

void Session::dispatch(const Request& request) {
  try {
    const Handler handler =
        (client.reads_recording ? find_recording_handler : find_handler)(request.command());
    if (handler == nullptr) throw core::Error("dapdbg has no request `" + request.command() + "`");
    if (request.command() == "initialize") {
      initialize_ = std::make_unique<Json>(request.message());
    } else if (!client.is_initialized && request.command() != "disconnect") {
      throw core::Error("`initialize` must come first");
    }
    handler(*this, request);
  } catch (const std::exception& error) {
    request.fail(error.what());
  }
  if (is_refused_) close();  // Each guess at the token costs a connection.
}

void Session::admit(const Fields& arguments) {
  if (const std::string why = trust_.rejection(arguments.text("token", "")); !why.empty()) {
    is_refused_ = true;
    throw core::Error(why);
  }
  is_admitted_ = true;
  channel_.set_unauthenticated(false);
}

core::Job& Session::job() { return debuggee_->job(); }

void Session::send(Json message) { channel_.send(std::move(message)); }

void Session::send_event(const char* name, Json body) {
  Json event = {{"type", "event"}, {"event", name}};
  if (!body.is_null()) event["body"] = std::move(body);
  send(std::move(event));
}

void Session::send_output(std::string_view category, std::string_view text) {
  send_event("output", {{"category", category}, {"output", text}});
}

void Session::send_request(const char* command, Json arguments,
                           std::function<void(std::string)> refused) {
  const int sequence = channel_.send(
      {{"type", "request"}, {"command", command}, {"arguments", std::move(arguments)}});
  reverse_requests_[sequence] = std::move(refused);
}

void Session::relay_to(os::Descriptor adapter, const Request& attach) {
  const auto pass_back = [this](Json message) {
    // The client has had our own answer to this.
    if (message.value("command", Json()) != "initialize") send(std::move(message));
  };
  relay_ =
      std::make_unique<Channel>(os::Stream::open(loop_, std::move(adapter)),
                                Channel::Callbacks{pass_back, log::error, [this] { close(); }});
  Json message = attach.message();
  for (const char* address : {"connect", "host", "port"}) message["arguments"].erase(address);
  relay_->forward(*initialize_);
  relay_->forward(message);
}

}  // namespace dapdbg::dap
