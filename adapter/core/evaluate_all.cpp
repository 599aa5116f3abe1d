#include "adapter/core/evaluate_all.hpp"

#include <algorithm>

#include "adapter/core/broadcast.hpp"

namespace dapdbg::core {
namespace {

constexpr std::chrono::seconds kEvaluateAllTimeout{30};

Evaluations sort_by_name(const Responses<link::Evaluation>& responses) {
  Evaluations evaluations;
  for (const auto& [place, process, result] : responses) {
    if (const auto* error = std::get_if<Error>(&result)) {
      evaluations.push_back(
          {process, {.name = "pid " + std::to_string(process.pid), .error = error->what()}});
    } else if (!std::get<0>(result).is_launcher) {
      evaluations.push_back({process, std::get<0>(result)});
    }
  }
  std::ranges::stable_sort(evaluations, {}, [](const auto& each) { return each.evaluation.name; });
  return evaluations;
}

std::size_t width_of(const std::string& utf8) {
  return static_cast<std::size_t>(
      std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
}

std::string one_line(std::string text) {
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' '; }, ' ');
  return text;
}

}  // namespace

void evaluate_all(Job& job, const std::string& expression,
                  std::function<void(const Evaluations&)> done) {
  std::vector<Place> places = job.processes().places();
  for (const ThreadId parked : job.stops().parked()) {
    const Place place = job.threads().at(parked).place;
    std::erase(places, Place{place.process});
    places.push_back(place);
  }
  std::sort(places.begin(), places.end());
  broadcast(job, places, link::EvaluateHereQuery{expression}, kEvaluateAllTimeout,
            [done = std::move(done)](const auto& responses) { done(sort_by_name(responses)); });
}

std::string tabulate(const Evaluations& evaluations) {
  std::size_t width = 0;
  for (const auto& each : evaluations) width = std::max(width, width_of(each.evaluation.name));
  std::map<std::string, std::string> first_with;
  std::string table;
  for (const auto& [process, evaluation] : evaluations) {
    const std::string name = one_line(evaluation.name);
    if (!table.empty()) table += '\n';
    table += name + std::string(width - width_of(name) + 2, ' ');
    table += one_line(evaluation.error.empty() ? evaluation.value : evaluation.error);
    if (!evaluation.error.empty()) continue;
    const auto [first, is_new] = first_with.try_emplace(evaluation.digest, name);
    if (!is_new) table += "  (same as " + first->second + ")";
  }
  return table;
}

}  // namespace dapdbg::core
