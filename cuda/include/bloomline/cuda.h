// The filter, on an NVIDIA GPU. This header needs neither nvcc nor CUDA's headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "bloomline/cuda_keys.h"
#include "bloomline/cuda_memory.h"
#include "bloomline/cuda_view.h"
#include "bloomline/filter.h"

namespace bloomline::cuda {

enum class AddKernel {
  kAutomatic,    ///< Partitioned for a large batch into a filter beyond L2, else cooperative.
  kPlain,        ///< One thread for each key: the baseline.
  kCooperative,  ///< Eight lanes share a line.
  kPartitioned,  ///< The same, after sorting the batch into slices of the filter.
};

enum class QueryKernel {
  kPlain,      ///< One thread for each key: the baseline.
  kTwoLanes,   ///< Two lanes share a line.
  kFourLanes,  ///< Four lanes share a line.
};

/// Choices that change speed, and never a bit of the filter or of an answer.
struct Tuning {
  AddKernel add = AddKernel::kAutomatic;
  QueryKernel query = QueryKernel::kFourLanes;
  /// Host keys are sent to the device in chunks of this many, a multiple of 64. Larger chunks need
  /// fewer launches. Smaller ones pin less memory, and let copies and kernels overlap sooner.
  size_t host_chunk_keys = size_t{1} << 19;
};

/// A `Filter` in the memory of one device, with the same bits and answers.
///
/// Calls with `DeviceKeys` put their work on a stream and return at once, unless they return a
/// result. Calls with host `Keys` return when they are done. Whatever their streams, calls take
/// effect in the order in which they were made. Any number of threads may read, or one may write.
///
/// Host keys may be of every type. The device hashes only numbers and plain strings, so a filter
/// that folds or trims text, or holds times, UUIDs, hex or compound keys, throws `KeyKindError` for
/// `DeviceKeys` and for a view.
///
/// Three errors show only once the device has read the keys: `OverfillError`, the `KeyKindError`
/// of large floats against integers, and the `ArgumentError` of bad string offsets. `check` and the
/// calls that wait throw them, one error a call, and meanwhile a key that could miss answers
/// "present". An add, query or merge that does not wait also throws an `OverfillError` that the
/// device has already found, after putting its own work on the stream.
///
/// An add that meets one of the last two errors spoils the filter, and any that it is merged into:
/// every later call that reads or changes the keys throws that error, until `clear`.
///
/// Any call may throw `DeviceError`, or `MemoryError` if the device is out of memory.
class DeviceFilter {
 public:
  /// An empty filter. Throws as `choose_parameters` does.
  explicit DeviceFilter(const Sizing& sizing, int device = kCurrentDevice)
      : DeviceFilter(sizing, KeyOptions{}, device) {}
  DeviceFilter(const Sizing& sizing, const KeyOptions& key_options, int device = kCurrentDevice)
      : DeviceFilter(Ledger(choose_parameters(sizing), KeyType(key_options)), device) {}
  /// A copy of a filter.
  explicit DeviceFilter(const Filter& filter, int device = kCurrentDevice);

  /// An empty filter with the shape, capacity, error rate and key options of another, so that the
  /// two can merge.
  static DeviceFilter like(const DeviceFilter& other);
  static DeviceFilter like(const Parameters& other, int device = kCurrentDevice) {
    return {Ledger(other), device};
  }
  static DeviceFilter like(const Parameters& other, const KeyType& key_type,
                           int device = kCurrentDevice) {
    return {Ledger(other, key_type), device};
  }

  /// Verifies every byte. Throws `FileError`, or `FormatError` with the cause. The file of a
  /// `GrowingFilter` is one such cause.
  static DeviceFilter load(const std::filesystem::path& path, int device = kCurrentDevice) {
    return DeviceFilter(Filter::load(path), device);
  }

  DeviceFilter(DeviceFilter&& other) noexcept;
  DeviceFilter& operator=(DeviceFilter&& other) noexcept;
  /// Waits for the filter's work.
  ~DeviceFilter();

  // Keys in device memory. These do not wait.

  void add(const DeviceKeys& keys, Stream stream = nullptr, const Options& options = {});

  /// Flags the keys that may be present.
  void contains(const DeviceKeys& keys, DeviceFlags hits, Stream stream = nullptr) const;

  /// The same as a bitmap of `(keys.size() + 7) / 8` bytes, lowest bit first, padded with zeros.
  void contains_bitmap(const DeviceKeys& keys, DeviceSpan<uint8_t> bitmap,
                       Stream stream = nullptr) const;

  // Keys in device memory. These wait for the stream.

  /// The number of keys that may be present.
  [[nodiscard]] size_t count(const DeviceKeys& keys, Stream stream = nullptr) const;

  /// The positions of the keys that may be present, ascending.
  [[nodiscard]] DeviceArray<uint64_t> indices(const DeviceKeys& keys,
                                              Stream stream = nullptr) const;

  /// The numbers that may be present, in their order.
  template <class Array, Number T = ElementOf<const Array>>
  [[nodiscard]] DeviceArray<T> select(const Array& numbers, Stream stream = nullptr) const {
    return DeviceArray<T>(select_elements(numbers, stream));
  }

  // Keys in host memory, in any number. These behave as those of `Filter` do.

  void add(const Keys& keys, const Options& options = {});
  size_t contains(const Keys& keys, Flags hits, const Options& options = {}) const;
  size_t contains_bitmap(const Keys& keys, std::span<uint8_t> bitmap,
                         const Options& options = {}) const;
  [[nodiscard]] size_t count(const Keys& keys, const Options& options = {}) const;
  [[nodiscard]] std::vector<uint64_t> indices(const Keys& keys, const Options& options = {}) const;

  // Whole filters. These do not wait. Both filters must have one shape and be on one device.

  void unite(const DeviceFilter& other, Stream stream = nullptr, const Options& options = {});
  void intersect(const DeviceFilter& other, Stream stream = nullptr);
  /// Removes all keys, and forgets their type and all errors. The `KeyOptions` stay.
  void clear(Stream stream = nullptr);

  /// For kernels that you launch on `stream`, which is made to wait for the writes so far. They
  /// must finish before the filter is next changed or destroyed; after a change take a new view.
  /// The host waits only for calls with floats, strings or nulls that have not been checked yet.
  [[nodiscard]] DeviceView view(Stream stream = nullptr) const;

  /// Whether an add of these keys might fail only after the device has read them. That is so for
  /// strings, whose offsets may be bad, and where floats meet integers. Such a failure spoils the
  /// filter, so call `count` on the keys first: it throws the same error and changes nothing.
  [[nodiscard]] bool may_refuse_later(const DeviceKeys& keys) const;

  /// Throws the next error that the calls so far have run into. It waits only if there may be one:
  /// not for integers alone or floats alone within the capacity, for instance.
  void check() const;

  /// Waits for all calls so far, on whichever stream, and throws as `check` does.
  void synchronize() const;

  /// These throw as `check` does, and also wait for adds of floats or nulls.
  [[nodiscard]] KeyType key_type() const;
  [[nodiscard]] KeyKind key_kind() const { return key_type().kind(); }

  // These wait for all calls so far, and throw as `check` does.

  /// A copy in host memory.
  [[nodiscard]] Filter to_filter() const;
  void save(const std::filesystem::path& path) const { to_filter().save(path); }
  /// Estimates the number of distinct keys and the current error rate. Reads every line.
  [[nodiscard]] Fill fill() const;

  [[nodiscard]] const Parameters& parameters() const;
  [[nodiscard]] const Shape& shape() const { return parameters().shape; }
  [[nodiscard]] uint64_t capacity() const { return parameters().capacity; }
  /// The error rate asked for. `fill().fpr` is the current one.
  [[nodiscard]] double fpr() const { return parameters().fpr; }
  [[nodiscard]] size_t size_bytes() const { return size_in_bytes(shape()); }
  /// The ordinal of the device that holds the filter. Device keys and streams must be on it too.
  [[nodiscard]] int device() const;

  /// Must not run during another thread's call. Throws `ArgumentError` for a value out of range.
  void tune(const Tuning& tuning);

 private:
  struct State;

  DeviceFilter(const Ledger& ledger, int device);
  [[nodiscard]] DeviceBuffer select_elements(const DeviceKeys& keys, Stream stream) const;

  std::unique_ptr<State> state_;
};

}  // namespace bloomline::cuda
