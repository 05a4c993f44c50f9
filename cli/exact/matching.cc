#include "cli/exact/matching.h"

#include <bloomline/errors.h>
#include <bloomline/key_encoder.h>
#include <fmt/format.h>

#include <algorithm>

#include "cli/exact/sifting.h"
#include "cli/progress.h"

namespace bloomline::cli {
namespace {

HashFilter filter_for(uint64_t keys, Budget& budget) {
  HashFilter filter(keys, std::min(budget.free_bytes() / 4, budget.most_filter_bytes() / 2));
  budget.hold_filters(filter.size_bytes());
  return filter;
}

// A list that the filter was not built from would lose matches without a word.
void check_in_filter(Block& block, const AnyFilter& filter) {
  flag_hits(filter, block);
  for (size_t i = 0; i < block.size(); ++i) {
    if (block.flags[i] != 0 || block.key(i).empty()) continue;
    constexpr std::string_view kProblem =
        "is not in the filter; --exact needs the keys that the filter was built from";
    if (block.is_raw()) {
      throw Error(fmt::format("{}: {} {}", block.file_name, block.numbers[i], kProblem));
    }
    block.fail(block.records[i], fmt::format("{} {}", excerpt_of(block.key_text(i)), kProblem));
  }
}

// Some of a type shows only in the values, such as whether times have a zone.
KeyType combine_with(const KeyType& held, const Block& block) {
  if (!block.type || block.size() == 0) return held;
  try {
    return combine(held, *block.type);
  } catch (const KeyKindError& error) {
    block.fail(block.records[0], error.what());
  }
}

bool reads_standard_input(const Input& input) {
  for (size_t file = 0; file < input.file_count(); ++file) {
    if (input.is_standard_input(file)) return true;
  }
  return false;
}

}  // namespace

// It only sizes the filter and the table, so a wrong number costs no more than time.
struct KeyList::Size {
  uint64_t keys;
  bool is_guess = false;
};

KeyList::Size KeyList::size_of(Input& list, const Budget& budget) {
  budget.check_temporary_folder(list);
  if (list.is_plain()) {
    list.make_repeatable(budget.spool());
    return {list.estimate_records()};
  }
  constexpr uint64_t kKeysInAPipe = 10'000'000;
  constexpr uint64_t kCompressedBytesPerKey = 4;
  const std::optional bytes = list.size();
  return {.keys = bytes ? *bytes / kCompressedBytesPerKey : kKeysInAPipe, .is_guess = true};
}

KeyList::KeyList(Size size, KeyType type, Budget& budget)
    : budget_(budget),
      type_(std::move(type)),
      filter_(filter_for(size.keys, budget)),
      sieve_(Sieve::Goal::kMembers, budget.sieve_settings(size.is_guess ? 0 : size.keys)) {}

KeyList::KeyList(Input& list, Budget& budget, const AnyFilter* filter)
    : KeyList(size_of(list, budget), list.options().key_type, budget) {
  Pass pass = exact_pass("Reading the keys");
  if (filter != nullptr) pass.seed = seed_of(*filter);
  const Step open = in_parallel([&](Block& block) {
    if (filter != nullptr) {
      check_in_filter(block, *filter);
      block.hash_exactly();
    }
    std::ranges::fill(block.flags, 1);
    open_flagged(block, BlankLines::kAreNoKeys);
  });
  RowMarks marks;
  const Step take = in_order([&](Block& block) {
    type_ = combine_with(type_, block);
    if (marks.note(block)) marks_.push_back(marks);
    add(keys_of(block), block.flags);
  });
  const Budget::Loan loan(budget, sieve_);
  scan(list, pass, {open, take});
  budget.release_window();
}

KeyList::KeyList(SetReader set, Budget& budget)
    : KeyList(Size{set.size()}, set.key_type(), budget) {
  Progress progress("Reading the keys", set.size());
  const bool is_text = type_.kind() == KeyKind::kBytes;
  std::vector<uint64_t> hashes;
  std::vector<uint8_t> verdicts;
  for (std::span<const std::string_view> keys; !(keys = set.next()).empty();) {
    if (is_text && marks_.empty()) marks_.emplace_back("the saved set", keys);
    hashes.resize(keys.size());
    hash_encoded(keys, 0, hashes);
    verdicts.assign(keys.size(), Sieve::kOpen);
    add({keys, hashes}, verdicts);
    progress.advance(keys.size());
  }
}

void KeyList::add(HashedKeys keys, std::span<uint8_t> verdicts) {
  filter_.add(keys.hashes);
  sieve_.list(keys, verdicts);
}

void KeyList::flag_members(Input& input, Printer& printer) {
  // While the table has all the keys there is one pass, and the files may even grow meanwhile.
  if (sieve_.is_full() && input.is_plain()) input.make_repeatable(budget_.spool());
  const Step compare = in_parallel([&](Block& block) {
    combine_with(type_, block);
    filter_.flag(block.hashes, block.flags);
    open_flagged(block, BlankLines::kAreNoKeys);
    sieve_.compare(keys_of(block), block.flags);
  });
  RowMarks marks;
  const Step check_marks = in_order([&](const Block& block) {
    if (marks.note(block)) RowMarks::check(marks_, marks);
  });
  sift_and_print(input, "Matching", {{compare, check_marks}}, sieve_, budget_, printer);
}

void check_lists(const Input& list, const Input& input) {
  if (reads_standard_input(list) && reads_standard_input(input)) {
    throw ArgumentError("standard input cannot hold both the keys and the queries");
  }
}

void check_same_encoding(const KeyType& held, const KeyType& given, std::string_view path) {
  if (!needs_reencoding(held, given)) return;
  throw KeyKindError(fmt::format(
      "{} has a column of nothing but NaN; make the set again with None for its missing values",
      path));
}

}  // namespace bloomline::cli
