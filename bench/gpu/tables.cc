#include "bench/gpu/tables.h"

#include <bloomline/errors.h>

#include <cerrno>
#include <fstream>
#include <iostream>

namespace bloomline::bench {

void Tables::time(const std::string& case_name, size_t keys,
                  std::vector<measure::Contender> contenders, const measure::Figures& figures) {
  constexpr int kTurns = 3;
  // The first run also loads kernels, pins buffers and grows the pool of scratch memory.
  std::erase_if(contenders, [&](const measure::Contender& contender) {
    try {
      static_cast<void>(contender.time_once());
      contender.check();
      return false;
    } catch (const std::exception& error) {
      report_failure(case_name + ": " + contender.name, error);
      return true;
    }
  });
  if (contenders.empty()) return;
  const auto rows = measure::time_in_turns(case_name, keys, contenders, kTurns, figures);
  measure::print_table(std::cout, rows);
  rows_.insert(rows_.end(), rows.begin(), rows.end());

  const std::filesystem::path draft = json_file_.string() + ".part";
  std::ofstream json(draft);
  measure::print_json(json, "gpu", rows_);
  if (!json.flush()) throw FileError("write", draft, errno);
  std::filesystem::rename(draft, json_file_);
}

void Tables::report_failure(const std::string& part, const std::exception& error) {
  std::cerr << "gpu_bench: " << part << ": " << error.what() << '\n';
  any_failed_ = true;
}

}  // namespace bloomline::bench
