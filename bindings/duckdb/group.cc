#include "bindings/duckdb/group.h"

#include <algorithm>
#include <array>
#include <optional>

#include "bindings/duckdb/chunk_keys.h"
#include "bloomline/envelope.h"
#include "bloomline/errors.h"
#include "bloomline/message.h"

namespace bloomline::duckdb {
namespace {

// Whether a filter is overfilled is judged once, at the end, however the rows were shared out.
constexpr Options kUnchecked{.threads = kOneThread.threads, .allow_overfill = true};

// Even a tiny filter takes hashes this many at a time, since each batch has a fixed cost.
constexpr uint64_t kLeastBatch = 512;

// Sizing a filter takes far longer than building a small one, and small groups repeat their sizes.
Parameters parameters_for(uint64_t capacity, const Settings& settings) {
  thread_local std::array<std::optional<Parameters>, 512> recent;
  std::optional<Parameters>& known = recent[capacity % recent.size()];
  if (!known || known->capacity != capacity || known->fpr != settings.fpr ||
      known->shape.seed != settings.seed) {
    known = choose_parameters({.capacity = capacity, .fpr = settings.fpr, .seed = settings.seed});
  }
  return *known;
}

}  // namespace

Group::Group(const Settings& settings)
    : builder_(settings.fpr, settings.seed, settings.key_options()), settings_(settings) {
  if (!settings.capacity) return;
  most_hashes_ = std::max(size_in_bytes(parameters().shape) / sizeof(uint64_t), kLeastBatch);
}

void Group::add(const Keys& keys) {
  builder_.add(keys, kOneThread);
  limit_memory();
}

void Group::merge(const Group& other) {
  builder_.merge(other.builder_);
  if (other.filter_ && filter_) {
    filter_->unite(*other.filter_, kUnchecked);
  } else if (other.filter_) {
    filter_ = std::make_unique<Filter>(*other.filter_);
  }
  limit_memory();
}

Filter Group::build() const {
  Filter filter = empty_filter();
  if (filter_) filter.unite(*filter_, kUnchecked);
  builder_.add_to(filter, settings_.capacity ? kOneThread : kUnchecked);
  return filter;
}

void Group::move_hashes_to_filter() {
  if (!filter_) filter_ = std::make_unique<Filter>(empty_filter());
  builder_.add_to(*filter_, kUnchecked);
  builder_.clear();
}

Parameters Group::parameters() const {
  const Parameters chosen = parameters_for(settings_.capacity.value_or(builder_.size()), settings_);
  const uint64_t bytes = format::body_offset(key_type()) + size_in_bytes(chosen.shape);
  if (bytes <= UINT32_MAX) return chosen;
  throw ArgumentError(message("the filter would take ", bytes,
                              " bytes, but a BLOB holds under 4 GiB; raise the fpr, or build a "
                              "file with Python or the program, and pass its path"));
}

}  // namespace bloomline::duckdb
