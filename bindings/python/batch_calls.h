// The calls that take keys in host memory, for any filter or set.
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
#include "bindings/python/object_rows.h"
#include "bindings/python/shared.h"
#include "bloomline/set.h"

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

/// Calls `consume(batch)` for each batch of an input that is meant for `self`. A batch is `Keys`
/// for a filter, and `Chunks` for a set.
template <class Holder, class Consume>
void read_for(const Shared<Holder>& self, const Input& input, Batch::Use use,
              const Options& options, const Consume& consume) {
  if constexpr (std::same_as<Holder, Set>) {
    input.read_for_set(self.key_type(), use, consume);
  } else {
    input.read({self.key_type(), use, self.seed(), options.threads}, consume);
  }
}

template <class Holder>
void add_batches(Shared<Holder>& self, nb::handle keys, const Options& options) {
  DeferredOverfill overfill;
  read_for(self, Input(keys), Batch::Use::kAdd, options, [&](const Keys& batch) {
    self.write({batch.size()}, [&](auto& f) { overfill.run([&] { f.add(batch, options); }); });
  });
  overfill.raise_if_any();
}

template <class Holder>
nb::object add_new(Shared<Holder>& self, nb::handle keys, nb::handle threads, bool allow_overfill) {
  const Options options = options_of(threads, allow_overfill);
  const Input input(keys);
  Answers<uint8_t> answers;
  DeferredOverfill overfill;
  Target target{self.key_type(), Batch::Use::kAdd, self.seed(), options.threads};
  target.flags_new_keys = true;
  input.read(target, [&](const Keys& batch) {
    const std::span flags = answers.append(batch.size());
    self.write({batch.size()},
               [&](auto& f) { overfill.run([&] { f.add_new(batch, flags, options); }); });
  });
  nb::object is_new = answers.finish_like(input);
  overfill.raise_if_any(is_new);
  return is_new;
}

/// `key in self`, for a key of any type. A tuple is one compound key.
template <class Holder>
bool contains_one(const Shared<Holder>& self, nb::handle key) {
  const Chunk one = chunk_of_key(key, {.is_exact = !self.seed()});
  return self.read({1}, [&](auto& f) { return f.count(*one, {}); }) > 0;
}

template <class Holder>
nb::object contains_batches(const Shared<Holder>& self, nb::handle keys, const Options& options) {
  const Input input(keys);
  Answers<uint8_t> answers;
  read_for(self, input, Batch::Use::kQuery, options, [&](const auto& batch) {
    const std::span flags = answers.append(batch.size());
    self.read({batch.size()}, [&](auto& f) { f.contains(batch, flags, options); });
  });
  return answers.finish_like(input);
}

template <class Holder>
size_t count(const Shared<Holder>& self, nb::handle keys, nb::handle threads) {
  const Options options = options_of(threads);
  size_t hits = 0;
  read_for(self, Input(keys), Batch::Use::kQuery, options, [&](const auto& batch) {
    hits += self.read({batch.size()}, [&](auto& f) { return f.count(batch, options); });
  });
  return hits;
}

template <class Holder>
nb::object indices(const Shared<Holder>& self, nb::handle keys, nb::handle threads) {
  const Options options = options_of(threads);
  Answers<uint64_t> answers;
  uint64_t first = 0;
  read_for(self, Input(keys), Batch::Use::kQuery, options, [&](const auto& batch) {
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
