#pragma once

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

// What every suite shares: its command line, its clock and its output.

namespace bench {

using Json = nlohmann::ordered_json;

/// One result, as one line of standard output.
inline void print(const Json& result) { std::cout << result.dump() << '\n' << std::flush; }

[[noreturn]] inline void fail(const std::string& message) {
  std::cerr << "bench: " << message << '\n';
  std::exit(2);
}

/// `[CASE...] [--option value]...`
class Arguments {
 public:
  /// Refuses a case that is not in `cases`, and an option that is not in `defaults`.
  Arguments(int count, char** words, const std::vector<std::string>& cases,
            std::map<std::string, std::string> defaults = {})
      : options_(std::move(defaults)) {
    for (int i = 1; i < count; ++i) {
      const std::string word = words[i];
      if (options_.contains(word) && i + 1 < count) {
        options_[word] = words[++i];
      } else if (std::ranges::find(cases, word) != cases.end()) {
        chosen_.push_back(word);
      } else {
        fail("'" + word + "' is not one of the cases " + Json(cases).dump() + ", nor an option with its value " +
             Json(options_).dump());
      }
    }
  }

  [[nodiscard]] bool names(const std::string& name) const { return std::ranges::find(chosen_, name) != chosen_.end(); }
  [[nodiscard]] bool wants(const std::string& name) const { return chosen_.empty() || names(name); }
  [[nodiscard]] const std::string& text(const std::string& option) const { return options_.at(option); }

  [[nodiscard]] int count(const std::string& option) const {
    const Json value = Json::parse(text(option), nullptr, false);
    if (!value.is_number_unsigned() || value < 1) fail(option + " is '" + text(option) + "', but must be 1 or more");
    return value;
  }

 private:
  std::map<std::string, std::string> options_;
  std::vector<std::string> chosen_;
};

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

template <std::invocable Work>
double seconds_of(const Work& work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

/// The median time of a call, after one to warm up, over at least five calls and `duration` seconds.
template <std::invocable Work>
double median_seconds(const Work& work, double duration = 0.5) {
  work();
  std::vector<double> times;
  for (double spent = 0; times.size() < 5 || spent < duration; spent += times.back()) times.push_back(seconds_of(work));
  return median(times);
}

}  // namespace bench
