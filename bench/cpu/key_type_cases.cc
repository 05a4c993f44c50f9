// Keys other than 64-bit integers.
#include <fmt/format.h>

#include <array>
#include <deque>
#include <fstream>

#include "bench/cpu/ours.h"
#include "bench/cpu/race.h"

namespace bloomline::bench {
namespace {

using measure::random_key;

template <class Key, class MakeKey>
void race_keys(Run& run, const std::string& name, size_t keys, const MakeKey& make_key) {
  if (!run.wants(name)) return;
  measure::Workload<Key> work(keys, keys, 0.5, make_key);
  race(run, {.name = name}, work, ours_and_boost<Key>(keys, 0.01, Field::kFastest));
}

// The strings lie end to end in the order of their use, as they do in a file or a column.
template <class MakeString>
void race_strings(Run& run, const std::string& what, size_t keys, const MakeString& make_string) {
  std::deque<std::string> pages;
  const auto make_key = [&](uint64_t id) {
    const std::string text = make_string(id);
    if (pages.empty() || pages.back().size() + text.size() > pages.back().capacity()) {
      pages.emplace_back().reserve(size_t{1} << 24);
    }
    return std::string_view(pages.back().append(text)).substr(pages.back().size() - text.size());
  };
  race_keys<std::string_view>(run, "strings/" + abbreviate(keys) + " " + what, keys, make_key);
}

// From 29 to 62 bytes, and 45 on average.
std::string url(uint64_t id) {
  constexpr std::array kSections{"a", "news", "catalogue", "support/articles"};
  const uint64_t random = random_key(id);
  return fmt::format("https://{:x}.example.org/{}/{}", random >> 32 >> (random % 24),
                     kSections.at(random >> 8 & 3), id);
}

std::string uuid(uint64_t id) {
  const uint64_t high = random_key(id);
  const uint64_t low = random_key(high);
  return fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", high >> 32, high >> 16 & 0xffff,
                     high & 0xffff, low >> 48, low << 16 >> 16);
}

// Debian's word lists, where they are installed. Absent keys are words with a number after them.
void race_words(Run& run, const std::string& list) {
  std::vector<std::string> words;
  std::ifstream file("/usr/share/dict/" + list);
  for (std::string word; std::getline(file, word);) words.push_back(word);
  if (words.empty()) return fmt::print("Skipped: the word list {} is not installed\n", list);
  race_strings(run, list + " words", words.size(), [&](uint64_t id) {
    return id < words.size() ? words[id] : words[id % words.size()] + '1';
  });
}

}  // namespace

void key_type_cases(Run& run) {
  const size_t many = run.quick ? 1'000'000 : 10'000'000;
  const std::string numbers = "numbers/" + abbreviate(many);
  race_keys<uint32_t>(run, numbers + " 32-bit integers", many,
                      [](uint64_t id) { return static_cast<uint32_t>(id * 2654435761); });
  race_keys<double>(run, numbers + " doubles", many,
                    [](uint64_t id) { return static_cast<double>(id) / 4; });

  race_strings(run, "URLs", many, url);
  race_strings(run, "UUIDs", 1'000'000, uuid);
  for (const size_t length : {8, 20, 64, 200}) {
    race_strings(run, fmt::format("of {} bytes", length), 1'000'000,
                 [=](uint64_t id) { return fmt::format("{:x>{}}", id, length); });
  }
  if (run.wants("strings/")) {
    for (const char* list : {"ngerman", "french"}) race_words(run, list);
  }
}

}  // namespace bloomline::bench
