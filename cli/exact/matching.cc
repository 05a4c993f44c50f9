#include "cli/exact/matching.h"

#include <bloomline/errors.h>
#include <bloomline/key_encoder.h>
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "cli/exact/sifting.h"
#include "cli/progress.h"

namespace bloomline::cli {
namespace {

HashFilter filter_for(uint64_t keys, Budget& budget) {
  HashFilter filter(keys, std::min(budget.free_bytes() / 4, budget.most_filter_bytes() / 2));
  budget.hold_filters(filter.size_bytes());
  return filter;
}

// Notices KEYS that are not the ones that the filter was built from.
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

bool reads_standard_input(const Input& input) {
  for (size_t file = 0; file < input.file_count(); ++file) {
    if (input.is_standard_input(file)) return true;
  }
  return false;
}

}  // namespace

// An estimate. It only sizes the filter and the table, so a wrong one costs no more than time.
struct KeyList::Size {
  uint64_t keys;
  bool is_guess = false;
};

KeyList::Size KeyList::size_of(Input& list, const Budget& budget) {
  budget.check_temporary_folder(list);
  if (list.has_only_plain_files()) {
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
    mark_for_comparison(block, BlankLines::kAreNoKeys);
  });
  const Step take = in_order([&](Block& block) {
    type_ = block.type_with(type_);
    key_files_.note(block);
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
    if (is_text) key_files_.note_saved(keys);
    hashes.resize(keys.size());
    hash_encoded(keys, 0, hashes);
    verdicts.assign(keys.size(), Sieve::kOpen);
    add({keys, hashes}, verdicts);
    progress.advance(keys.size());
  }
  const std::string whole_note = set.note();
  std::string_view note = whole_note;
  saved_origin_ = KeyOrigin::take_from(note);
}

void KeyList::add(HashedKeys keys, std::span<uint8_t> verdicts) {
  filter_.add(keys.hashes);
  sieve_.list(keys, verdicts);
}

void KeyList::flag_members(Input& input, Printer& printer) {
  // A second pass is needed only if keys have spilled. Otherwise the files may even grow while they
  // are read.
  if (sieve_.is_full() && input.has_only_plain_files()) input.make_repeatable(budget_.spool());
  const Step compare = in_parallel([&](Block& block) {
    if (block.type) std::ignore = block.type_with(type_);  // It throws for keys of another type.
    filter_.flag(block.hashes, block.flags);
    mark_for_comparison(block, BlankLines::kAreNoKeys);
    sieve_.compare(keys_of(block), block.flags);
  });
  const bool drops_matches = printer.selected() == 0;
  KeyOrigin origin(input.options());
  const Step check = in_order([&](const Block& block) {
    if (saved_origin_) {
      origin.note(block);
      origin.check_whole_rows(*saved_origin_, "KEYS");
      origin.check_empty_parts(*saved_origin_, "KEYS");
    }
    key_files_.check(block, drops_matches);
  });
  sift_and_print(input, "Matching", {{compare, check}}, sieve_, budget_, printer);
}

void check_one_reads_standard_input(const Input& list, const Input& input) {
  if (reads_standard_input(list) && reads_standard_input(input)) {
    throw ArgumentError("standard input cannot hold both the keys and the queries");
  }
}

void check_same_key_layout(const KeyType& held, const KeyType& given, std::string_view path) {
  if (!needs_reencoding(held, given)) return;
  throw KeyKindError(fmt::format(
      "{} has a column of nothing but NaN; make the set again with None for its missing values",
      path));
}

}  // namespace bloomline::cli
