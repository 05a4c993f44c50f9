// Timing contenders side by side, and the rows in which every benchmark reports.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <ostream>
#include <span>
#include <string>
#include <vector>

namespace bloomline::measure {

/// A ceiling does only a part of the job, such as reading the keys, to show what limits the speed.
enum class Role { kOurs, kPeer, kCeiling };

/// Further numbers for a row, by name: "fpr", "bits_per_key", "filter_bytes", "batch".
using Figures = std::map<std::string, double>;

/// One way to do a case's job.
struct Contender {
  std::string name;
  Role role = Role::kOurs;
  unsigned threads = 1;
  /// Called before each run, and not timed.
  std::function<void()> prepare = [] {};
  std::function<void()> run;
  /// Called right after a run, and not timed. Throws if the run's result was wrong.
  std::function<Figures()> check = [] { return Figures(); };

  /// Prepares and runs once, and returns the seconds that the run took.
  [[nodiscard]] double time_once() const;
  /// `check`, with the contender's name in any error.
  [[nodiscard]] Figures checked_figures() const;
};

/// One contender's times on one case.
struct Row {
  std::string case_name;
  std::string contender;
  Role role = Role::kOurs;
  unsigned threads = 1;
  size_t keys = 0;
  std::vector<double> seconds;
  Figures figures;

  /// The median time, divided by the number of keys.
  [[nodiscard]] double nanoseconds_per_key() const;
};

/// Times and checks the contenders in turns, so that a noisy moment hits all alike. Every row gets
/// `figures`.
std::vector<Row> time_in_turns(const std::string& case_name, size_t keys,
                               std::span<const Contender> contenders, int turns,
                               const Figures& figures = {});

/// Prints the rows of one case, with how ours compare to the fastest peer and the nearest ceiling.
void print_table(std::ostream& out, std::span<const Row> rows);

/// Writes {"suite": ..., "rows": [...]}, as bench/harness.py does.
void print_json(std::ostream& out, const std::string& suite, std::span<const Row> rows);

}  // namespace bloomline::measure
