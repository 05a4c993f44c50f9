// The forms in which answers can come, and the add that gives answers.
#include <numeric>

#include "bench/cpu/ours.h"
#include "bench/cpu/race.h"

namespace bloomline::bench {

void result_form_cases(Run& run) {
  for (const size_t keys : {100'000, 10'000'000, 100'000'000}) {
    const std::string name = "forms/" + abbreviate(keys) + " keys";
    if (!run.wants(name) || (run.quick && keys > 10'000'000)) continue;
    auto work = random_workload(keys);
    Filter filter = Filter::from_keys(work.keys);
    const Options one{.threads = 1};

    size_t got = 0;
    size_t expected = filter.contains(work.queries, work.hits);
    std::ignore = work.truth.check(work.hits, filter.size_bytes(), filter.fpr());
    const auto form = [&](const char* form_name, const auto& call) {
      return measure::Contender{.name = form_name,
                                .run = [&, call] { got = call(); },
                                .check =
                                    [&] {
                                      if (got != expected)
                                        throw std::runtime_error("the forms of answer disagree");
                                      return measure::Figures();
                                    }};
    };
    run.compare(
        name + ": query", work.queries.size(),
        std::array{
            form("Bools", [&] { return filter.contains(work.queries, work.hits, one); }),
            form("Bitmap", [&] { return filter.contains_bitmap(work.queries, work.hits, one); }),
            form("Count", [&] { return filter.count(work.queries, one); }),
            form("Indices", [&] { return filter.indices(work.queries, one).size(); }),
        });

    filter.clear();
    expected = filter.add_new(work.keys, work.hits);
    std::array adds{
        form("add", [&] { return filter.add(work.keys, one), expected; }),
        form("add_new", [&] { return filter.add_new(work.keys, work.hits, one); }),
        form("add_new", [&] { return filter.add_new(work.keys, work.hits); }),
    };
    adds[0].check = [&] {
      if (filter.count(work.keys) != keys) throw std::runtime_error("a key was lost");
      return measure::Figures();
    };
    adds[2].threads = available_threads();
    for (measure::Contender& add : adds) add.prepare = [&] { filter.clear(); };
    run.compare(name + ": add", keys, adds);
  }
}

}  // namespace bloomline::bench
