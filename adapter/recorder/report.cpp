#include "adapter/recorder/report.hpp"

#include <array>
#include <cctype>
#include <ctime>

#include "adapter/recorder/host.hpp"
#include "protocol/recording/text.hpp"

namespace dapdbg::recorder {
namespace {

constexpr std::size_t kLongestStem = 60;

bool needs_no_quotes(unsigned char each) {
  return std::isalnum(each) != 0 ||
         std::string_view("/._-").find(static_cast<char>(each)) != std::string_view::npos;
}

std::string for_shell(const std::string& word) {
  if (std::ranges::all_of(word, needs_no_quotes)) return word;
  std::string quoted;
  for (const char each : word) quoted += each == '\'' ? R"('\'')" : std::string(1, each);
  return "'" + quoted + "'";
}

}  // namespace

std::string file_name(const std::string& program, pid_t pid, double time) {
  std::string stem = std::filesystem::path(program).stem().string().substr(0, kLongestStem);
  if (stem.empty() || stem.starts_with('-') || stem.starts_with('.')) stem = "python";
  const auto seconds = static_cast<std::time_t>(time);
  std::tm local{};
  std::array<char, sizeof "-20260131-023000-"> stamp{};
  std::ignore =
      std::strftime(stamp.data(), stamp.size(), "-%Y%m%d-%H%M%S-", localtime_r(&seconds, &local));
  std::string name = stem + stamp.data() + host::name() + "-" + std::to_string(pid);
  std::ranges::replace_if(
      name, [](char each) { return each == '/' || !needs_no_quotes(each); }, '_');
  return name.append(recording::kExtension);
}

std::string report(const Ledger::Verdict& verdict, const Output::Written& written,
                   const std::filesystem::path& path) {
  std::string what = written.headline.empty() ? "a failure" : written.headline;
  const std::int64_t count = verdict.survived_count;
  const std::string failures = std::to_string(count) + (count == 1 ? " failure" : " failures");
  if (verdict.is_survived) {
    what = "the job survived " + failures + (count == 1 ? ": " : ". The first: ") + what;
  } else if (count > 0) {
    what += ". Before that, the job survived " + failures;
  }
  const std::string where = written.error.empty()
                                ? "recorded. Read it with: dapdbg show " + for_shell(path)
                                : "not recorded: " + written.error;
  return recording::printable("dapdbg: " + what + "\ndapdbg: " + where + "\n");
}

}  // namespace dapdbg::recorder
