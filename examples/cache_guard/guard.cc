#include "examples/cache_guard/guard.h"

#include <chrono>
#include <cstdio>
#include <exception>
#include <shared_mutex>
#include <utility>

namespace examples {
namespace {

// A full filter must take keys until its successor is ready. That costs only some of its accuracy.
constexpr bloomline::Options kEvenIfFull{.allow_overfill = true};

}  // namespace

Guard::Guard(Build build)
    : build_(std::move(build)),
      filter_(build_()),
      rebuilder_([this](const std::stop_token& stop) { keep_fresh(stop); }) {}

bool Guard::may_exist(const std::string& key) const {
  const std::shared_lock reading(filter_mutex_);
  return filter_.contains(key);
}

void Guard::insert(const std::string& key, const std::function<void()>& commit) {
  const std::lock_guard writing(write_mutex_);
  if (journal_) journal_->push_back(key);
  {
    const std::lock_guard changing(filter_mutex_);
    if (filter_.add(key, kEvenIfFull)) ++inserted_;
  }
  commit();
  if (needs_rebuild()) rebuild_due_.notify_one();
}

void Guard::erase(const std::function<bool()>& commit) {
  const std::lock_guard writing(write_mutex_);
  if (commit()) ++erased_;
  if (needs_rebuild()) rebuild_due_.notify_one();
}

uint64_t Guard::rebuilds() const {
  const std::shared_lock reading(filter_mutex_);
  return rebuilds_;
}

// A deleted key passes the filter until the next rebuild. Rebuilding once a tenth of the rows are
// deleted keeps such keys few, without scanning the table often.
bool Guard::needs_rebuild() const {
  const uint64_t rows_when_built = filter_.capacity() / 2;
  return inserted_ >= rows_when_built || 10 * erased_ >= rows_when_built;
}

void Guard::keep_fresh(const std::stop_token& stop) {
  std::unique_lock writing(write_mutex_);
  while (rebuild_due_.wait(writing, stop, [this] { return needs_rebuild(); }) &&
         !stop.stop_requested()) {
    const uint64_t erased_before = erased_;
    journal_.emplace();
    writing.unlock();
    try {
      bloomline::Filter fresh = build_();  // Reads and writes go on meanwhile.
      writing.lock();
      fresh.add(*journal_, kEvenIfFull);
      // Count the journal's keys. `insert` counts too few while the old filter is overfilled, since
      // it then takes new keys for known ones.
      inserted_ = journal_->size();
      erased_ -= erased_before;
      journal_.reset();
      const std::lock_guard changing(filter_mutex_);
      std::swap(filter_, fresh);
      ++rebuilds_;
    } catch (const std::exception& error) {
      std::fprintf(stderr, "the filter stays as it is, for its rebuild failed: %s\n", error.what());
      if (!writing.owns_lock()) writing.lock();
      journal_.reset();
      rebuild_due_.wait_for(writing, stop, std::chrono::seconds(1), [] { return false; });
    }
  }
}

}  // namespace examples
