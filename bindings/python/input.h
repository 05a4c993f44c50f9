// Reads whatever a Python caller passes as keys.
//
//   Python's containers  ->  Input: chunks of values  ->  Feed: batches for a filter or a set
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "bindings/python/chunk.h"
#include "bindings/python/feed.h"
#include "bindings/python/gil.h"
#include "bindings/python/nan_queue.h"

namespace bloomline::python {

/// Takes a batch, which is valid only during the call. It gets the GIL, and may release it.
using Consumer = std::function<void(const Keys&)>;

/// All the keys of an input, held in memory together. Destroy it with the GIL held.
class HeldKeys {
 public:
  void push_back(const Chunk& chunk) {
    chunks_.push_back(chunk);
    keys_.push_back(*chunk);
  }

  /// The batches in their order. None is empty.
  [[nodiscard]] const std::vector<Keys>& keys() const { return keys_; }

  /// Gives the batches to `consume`. If the target is a filter, small ones are joined first.
  void pass_on(const Target& target, const Consumer& consume) const;

 private:
  std::vector<Chunk> chunks_;
  std::vector<Keys> keys_;
};

/// An argument that holds keys: one key, a list, an array, a table or a stream. Read it only once.
class Input {
 public:
  /// `reader` names the function of bloomline/_inputs.py that reads the less common containers.
  explicit Input(nb::handle keys, const char* reader = "source");

  [[nodiscard]] bool is_one_key() const { return form_ == Form::kOneKey; }

  /// Whether all keys are in memory already. If not, the input is a stream, and may be endless.
  [[nodiscard]] bool is_in_memory() const { return is_in_memory_; }

  /// The shape of a NumPy array. All other inputs are flat.
  [[nodiscard]] const std::optional<std::vector<Py_ssize_t>>& shape() const { return shape_; }

  /// Gives all keys to `consume`, in order and in batches. For a filter, a batch may be only
  /// hashes. For an add, an input in memory is checked to its end before `consume` gets any key. If
  /// a stream fails part way, `consume` gets the keys before the failure, and then this throws.
  void read(const Target& target, const Consumer& consume) const;

  /// The same for a set, but through a `NanQueue`, so that the answers do not depend on where the
  /// batches end.
  void read_for_set(const KeyType& held, Batch::Use use, const NanQueue::Consumer& consume) const;

  /// Gives each chunk of values to `receive`, as soon as it is read.
  void read_chunks(const KeyType& held, const std::function<void(const Chunk&)>& receive) const {
    read_as_it_comes({held}, receive);
  }

  /// All keys of an input that `is_in_memory()`. Arrays are not copied. Without a target, the keys
  /// stay values, and the chunks' types are not checked against each other.
  [[nodiscard]] HeldKeys read_all(const Target& target = {}) const;

 private:
  // In the order of `Form` in bloomline/_inputs.py.
  enum class Form { kOneKey, kItems, kColumn, kPieces };

  void read_as_it_comes(const Target& target,
                        const std::function<void(const Chunk&)>& receive) const;
  void read(Feed& feed) const;

  nb::object data_;
  Form form_ = Form::kItems;
  bool is_in_memory_ = true;
  std::optional<std::vector<Py_ssize_t>> shape_;
};

}  // namespace bloomline::python
