// A filter under test: Bloomline's or a peer's, behind one interface.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "measure/report.h"

namespace bloomline::bench {

template <class Key>
class Subject {
 public:
  explicit Subject(std::string subject_name, measure::Role subject_role = measure::Role::kPeer,
                   unsigned subject_threads = 1)
      : name(std::move(subject_name)), role(subject_role), threads(subject_threads) {}
  virtual ~Subject() = default;

  /// Before each timed add or query.
  virtual void prepare() {}
  virtual void clear() = 0;
  virtual void add(std::span<const Key> keys) = 0;
  virtual void contains(std::span<const Key> keys, std::span<uint8_t> hits) = 0;
  [[nodiscard]] virtual size_t size_bytes() const = 0;

  const std::string name;
  const measure::Role role;
  const unsigned threads;
};

template <class Key>
using Subjects = std::vector<std::unique_ptr<Subject<Key>>>;

/// Which of a peer's layouts and calls take part. Sweeps would take too long with all.
enum class Field { kAll, kFastest, kLoops };

/// Each appends its filters for `capacity` keys at `fpr`; none if it was not built in.
template <class Key>
void enter_boost(Subjects<Key>& subjects, size_t capacity, double fpr, Field field);
void enter_arrow(Subjects<uint64_t>& subjects, size_t capacity, double fpr);

#ifdef BLOOMLINE_HAS_PEERS
inline constexpr bool kHasPeers = true;
#else
inline constexpr bool kHasPeers = false;
#endif

}  // namespace bloomline::bench
