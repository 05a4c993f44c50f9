// The calls that take keys in host memory, for a filter on the CPU or on a GPU.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "bindings/python/answers.h"
#include "bindings/python/bindings.h"
#include "bindings/python/errors.h"
#include "bindings/python/input.h"
#include "bindings/python/shared.h"

namespace bloomline::python {

/// Holds an overfill back until a call has added all of its batches.
class DeferredOverfill {
 public:
  template <class Function>
  void run(const Function& add) {
    try {
      add();
    } catch (const OverfillError& error) {
      last_ = error;
    }
  }

  void raise_if_any(nb::handle is_new = nb::none()) const {
    if (last_) raise_overfill(*last_, is_new);
  }

 private:
  std::optional<OverfillError> last_;
};

/// Calls `use(batch)` for each batch of an input that is meant for `self`.
template <class AnyFilter>
void read_for(const Shared<AnyFilter>& self, const Input& input, const Consumer& use) {
  input.read(self.seed(), self.key_kind(), use);
}

template <class AnyFilter>
void add_batches(Shared<AnyFilter>& self, nb::handle keys, const Options& options) {
  DeferredOverfill overfill;
  read_for(self, Input(keys), [&](const Keys& batch) {
    self.write({batch.size()}, [&](auto& f) { overfill.run([&] { f.add(batch, options); }); });
  });
  overfill.raise_if_any();
}

template <class AnyFilter>
nb::object contains_batches(const Shared<AnyFilter>& self, nb::handle keys,
                            const Options& options) {
  const Input input(keys);
  Answers<uint8_t> answers;
  read_for(self, input, [&](const Keys& batch) {
    const std::span flags = answers.append(batch.size());
    self.read({batch.size()}, [&](auto& f) { f.contains(batch, flags, options); });
  });
  return answers.finish_like(input);
}

template <class AnyFilter>
size_t count(const Shared<AnyFilter>& self, nb::handle keys, nb::handle threads) {
  const Options options = options_of(threads);
  size_t hits = 0;
  read_for(self, Input(keys), [&](const Keys& batch) {
    hits += self.read({batch.size()}, [&](auto& f) { return f.count(batch, options); });
  });
  return hits;
}

template <class AnyFilter>
nb::object indices(const Shared<AnyFilter>& self, nb::handle keys, nb::handle threads) {
  const Options options = options_of(threads);
  Answers<uint64_t> answers;
  uint64_t first = 0;
  read_for(self, Input(keys), [&](const Keys& batch) {
    const std::vector hits =
        self.read({batch.size()}, [&](auto& f) { return f.indices(batch, options); });
    const std::span room = answers.append(hits.size());
    const ReleaseGil released({hits.size()});
    std::ranges::transform(hits, room.begin(), [&](uint64_t hit) { return first + hit; });
    first += batch.size();
  });
  return answers.finish();
}

}  // namespace bloomline::python
