// Bloomline as a subject, through its public interface.
#pragma once

#include <bloomline/bloomline.h>

#include <string>
#include <string_view>

#include "bench/cpu/subject.h"

namespace bloomline::bench {

template <class Key>
class Ours : public Subject<Key> {
 public:
  Ours(const std::string& label, size_t capacity, double fpr, unsigned thread_count = 1)
      : Subject<Key>(label, measure::Role::kOurs, thread_count),
        filter({.capacity = capacity, .fpr = fpr}),
        options{.threads = thread_count} {}

  void clear() override { filter.clear(); }
  void add(std::span<const Key> keys) override { filter.add(keys, options); }
  void contains(std::span<const Key> keys, std::span<uint8_t> hits) override {
    filter.contains(keys, hits, options);
  }
  [[nodiscard]] size_t size_bytes() const override { return filter.size_bytes(); }

  Filter filter;
  Options options;
};

/// One call for each key.
template <class Key>
class OursKeyByKey : public Ours<Key> {
 public:
  OursKeyByKey(size_t capacity, double fpr) : Ours<Key>("Bloomline, loop", capacity, fpr) {}

  void add(std::span<const Key> keys) override {
    for (const Key& key : keys) this->filter.add(key);
  }
  void contains(std::span<const Key> keys, std::span<uint8_t> hits) override {
    auto* hit = reinterpret_cast<bool*>(hits.data());
    for (const Key& key : keys) *hit++ = this->filter.contains(key);
  }
};

/// On a SIMD target other than the best.
template <class Key>
class OursOnTarget : public Ours<Key> {
 public:
  OursOnTarget(std::string_view target, size_t capacity, double fpr)
      : Ours<Key>("Bloomline, " + std::string(target) + " forced", capacity, fpr),
        target_(target) {}

  void add(std::span<const Key> keys) override {
    on_target([&] { Ours<Key>::add(keys); });
  }
  void contains(std::span<const Key> keys, std::span<uint8_t> hits) override {
    on_target([&] { Ours<Key>::contains(keys, hits); });
  }

 private:
  template <class Work>
  void on_target(const Work& work) {
    const std::string_view before = simd_target();
    set_simd_target(target_);
    work();
    set_simd_target(before);
  }

  std::string_view target_;
};

/// As in a process's first large batch, which has to get its scratch memory from the system.
template <class Key>
class OursFirstCall : public Ours<Key> {
 public:
  OursFirstCall(size_t capacity, double fpr) : Ours<Key>("Bloomline, first call", capacity, fpr) {}

  void prepare() override { release_scratch_memory(); }
};

/// Bloomline on one thread and, where there are more, with its default of all.
template <class Key>
Subjects<Key> ours(size_t capacity, double fpr) {
  Subjects<Key> subjects;
  subjects.push_back(std::make_unique<Ours<Key>>("Bloomline", capacity, fpr));
  if (const unsigned threads = available_threads(); threads > 1) {
    subjects.push_back(std::make_unique<Ours<Key>>("Bloomline", capacity, fpr, threads));
  }
  return subjects;
}

/// `InlineAdder` and `InlineQuery`, which are built with the peers.
void enter_inline(Subjects<uint64_t>& subjects, size_t capacity, double fpr);

/// Those, and the peers that take this type of key.
template <class Key>
Subjects<Key> ours_and_boost(size_t capacity, double fpr, Field field) {
  Subjects<Key> subjects = ours<Key>(capacity, fpr);
  if constexpr (kHasPeers) enter_boost(subjects, capacity, fpr, field);
  return subjects;
}

}  // namespace bloomline::bench
