#include "adapter/recorder/bookmarks.hpp"

#include <cstring>
#include <set>

#include "adapter/os/log.hpp"
#include "adapter/recorder/overview.hpp"
#include "protocol/link/bookmark.hpp"
#include "protocol/link/journal.hpp"
#include "protocol/recording/json.hpp"

namespace dapdbg::recorder {
namespace {

using link::Bookmark;
using recording::Json;
using Copies = std::vector<BookmarkCopy>;

constexpr const char* kStates = "replay/states";

/// Takes things off the front of some bytes. Throws `recording::Error` at their end.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool is_done() const { return rest_.empty(); }

  std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw recording::Error("a bookmark is cut short");
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  template <typename Value>
  Value take() {
    Value value{};
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  /// In the form of runtime/python/dapdbg/_pipeline/recorded/values.py.
  Json take_input(int depth = 0) {
    using enum Bookmark::Tag;
    switch (const auto tag = take<Bookmark::Tag>()) {
      case kNone:
        take(1);
        return nullptr;
      case kBool:
        return take<char>() != 0;
      case kInt32:
        return take<std::int32_t>();
      case kInt64:
        return take<std::int64_t>();
      case kDouble:
        return take<double>();
      case kText:
        return recording::as_utf8(take(take<std::uint32_t>()));
      case kList:
      case kTuple:
        if (depth == Bookmark::kDeepest) break;
        Json items = Json::array();
        for (auto left = take<std::uint32_t>(); left > 0; --left)
          items.push_back(take_input(depth + 1));
        return tag == kList ? items : Json{{"tuple", items}};
    }
    throw recording::Error("a bookmark has an input of no known form");
  }

 private:
  std::string_view rest_;
};

struct Parts {
  struct Work {
    std::int64_t number;
    std::string_view input;
  };

  explicit Parts(std::string_view bytes) {
    Reader reader(bytes);
    header = reader.take<Bookmark>();
    description = reader.take(header.description_size);
    state = reader.take(header.state_size);
    for (Reader rest(reader.take(header.work_size)); !rest.is_done();) {
      const auto each = rest.take<Bookmark::Work>();
      work.push_back({each.number, rest.take(each.input_size)});
    }
  }

  Bookmark header{};
  std::string_view description;
  std::string_view state;
  std::vector<Work> work;
};

/// The latest first. One that is being written is left out.
std::vector<std::string> read_annex(const link::journal::Journal& journal) {
  std::map<std::uint64_t, std::string, std::greater<>> found;
  for (std::size_t at = 0; at < journal.annex.size(); at += Bookmark::kSlotSize) {
    const auto& live = *reinterpret_cast<const Bookmark*>(&journal.annex[at]);
    const std::uint64_t order = __atomic_load_n(&live.order, __ATOMIC_ACQUIRE);
    const Bookmark header = live;
    if (order == 0 || header.size() > Bookmark::kSlotSize) continue;
    std::atomic_thread_fence(std::memory_order_acquire);
    std::string bytes(reinterpret_cast<const char*>(&live), header.size());
    std::memcpy(bytes.data(), &header, sizeof header);
    std::atomic_thread_fence(std::memory_order_acquire);
    if (__atomic_load_n(&live.order, __ATOMIC_RELAXED) == order) found[order] = std::move(bytes);
  }
  std::vector<std::string> bookmarks;
  bookmarks.reserve(found.size());
  for (auto& [order, bytes] : found) bookmarks.push_back(std::move(bytes));
  return bookmarks;
}

/// One thread's latest bookmark from each writer, and any other that has `batch`. Nothing if
/// `needs_batch` and none has it.
Copies select(const link::journal::Journal& journal, ThreadRef thread,
              std::optional<std::int64_t> batch, bool needs_batch) {
  Copies selected;
  std::set<std::uint64_t> writers;
  for (std::string& bytes : read_annex(journal)) {
    const Parts parts(bytes);
    if (parts.header.thread != thread.thread) continue;
    const bool has_batch =
        batch && std::ranges::count(parts.work, *batch, &Parts::Work::number) > 0;
    needs_batch = needs_batch && !has_batch;
    if (writers.insert(parts.header.writer).second || has_batch)
      selected.push_back({thread.pid, std::move(bytes)});
  }
  return needs_batch ? Copies() : selected;
}

Json describe(const BookmarkCopy& copy, std::string& states) {
  const Parts parts(copy.bytes);
  Json described = recording::parse_json(parts.description, "a bookmark");
  described["pid"] = copy.pid;
  described["count"] = parts.header.count;
  Reader state(parts.state);
  for (Json& generator : described.at("generators")) {
    generator["offset"] = states.size();
    states += state.take(generator.at("size").get<std::size_t>());
  }
  for (const Parts::Work& work : parts.work) {
    Json& added = described["work"].emplace_back(Json::object());
    if (work.number >= 0) added["batch"] = work.number;
    if (!work.input.empty()) added["input"] = Reader(work.input).take_input();
  }
  return described;
}

}  // namespace

void Bookmarks::process_joined(core::ProcessId process) {
  const std::vector<core::ProcessId>& ancestors = members_.all().at(process).ancestors;
  std::erase_if(ended_, [&](const Worker& each) { return each.ancestors == ancestors; });
}

void Bookmarks::process_leaving(core::ProcessId process) {
  std::erase_if(ended_, [&](const Worker& each) { return each.ancestors.back() == process; });
  std::optional<Worker> worker = as_worker(process);
  if (worker && members_.all().contains(worker->ancestors.back()))
    ended_.push_back(std::move(*worker));
}

std::optional<Bookmarks::Worker> Bookmarks::as_worker(core::ProcessId process) const {
  const Member& member = members_.all().at(process);
  core::Journals::Shared journal = job_.journals().find(process);
  if (!journal || journal->identity.worker == 0 || member.is_top_level()) return std::nullopt;
  return Worker{member.hello.pid, member.ancestors, std::move(journal)};
}

Copies Bookmarks::copy_for(const Failure& failure) const {
  const auto process = std::ranges::find_if(members_.all(), [&](const auto& each) {
    return each.second.is_local && each.second.hello.pid == failure.cause.pid;
  });
  if (process == members_.all().end()) return {};
  const std::optional<std::int64_t> batch = batch_of(failure);
  Copies copies;
  const auto add = [&](const core::Journals::Shared& journal, ThreadRef thread, bool needs_batch) {
    try {
      if (journal)
        std::ranges::move(select(*journal, thread, batch, needs_batch), std::back_inserter(copies));
    } catch (const recording::Error& error) {
      log::error(error.what());
    }
  };
  add(job_.journals().find(process->first), {failure.cause.pid, failure.cause.thread}, false);

  const std::string stage = value_of(failure.facts.pipeline, "stage");
  if (!batch || !(stage.empty() || stage == "'backward'")) return copies;
  std::vector<Worker> workers = ended_;
  for (const auto& [id, member] : members_.all()) {
    if (auto worker = as_worker(id)) workers.push_back(std::move(*worker));
  }
  for (const Worker& each : workers) {
    if (std::ranges::count(each.ancestors, process->first) > 0)
      add(each.journal, {each.pid, each.pid}, true);
  }
  return copies;
}

void add_bookmarks(const Copies& bookmarks, recording::Recording& whole) {
  if (bookmarks.empty()) return;
  try {
    Json replay = recording::as_json(whole.replay, recording::Defaults::kWritten);
    std::string states;
    for (const BookmarkCopy& each : bookmarks)
      replay["bookmarks"].push_back(describe(each, states));
    whole.replay.text = replay.dump();
    whole.blobs[kStates] = std::move(states);
  } catch (const std::exception& error) {
    whole.notes.push_back(std::string("The random state is left out: ") + error.what() + ".");
  }
}

}  // namespace dapdbg::recorder
