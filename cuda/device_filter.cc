#include <mutex>
#include <optional>
#include <utility>

#include "bloomline/batch.h"
#include "bloomline/cuda.h"
#include "bloomline/message.h"
#include "cuda/arguments.h"
#include "cuda/deferred_ledger.h"
#include "cuda/host_pipeline.h"
#include "cuda/sequencer.h"
#include "cuda/strategies.h"

namespace bloomline::cuda {

using Form = bloomline::Answers::Form;

namespace {

// What a call must learn about the work enqueued so far. It waits for the device only if the host
// cannot know that already.
enum class Need { kErrors, kKeyType, kEverything };

}  // namespace

// The filter's device must be the current one during construction. Each method locks `mutex`,
// unless its comment says that the caller holds it.
struct DeviceFilter::State {
  State(const Ledger& initial, int ordinal)
      : parameters(initial.parameters()),
        device(ordinal),
        lines(parameters.shape.line_count, ordinal),
        notes(1, ordinal),
        ledger(initial),
        pipeline(ordinal) {}

  [[nodiscard]] int ordinal() const { return device.info.ordinal; }
  [[nodiscard]] Target target() {
    return {lines.data().get(), parameters.shape, notes.data().get()};
  }

  // For the next three methods, the caller holds `mutex` and updates the ledger.

  void wipe(Stream stream) {
    sequencer.write(stream, [&] {
      set_to_zero(target().lines, size_in_bytes(parameters.shape), stream);
      set_to_zero(target().notes, sizeof(detail::Notes), stream);
    });
  }

  void enqueue_add(const DeviceBatch& keys, Stream stream) {
    sequencer.write(stream, [&] { run_add(device, stream, tuning.add, target(), keys); });
  }

  void enqueue_query(const DeviceBatch& keys, const detail::Guard& guard, const Answers& answers,
                     Stream stream) {
    sequencer.read(stream, [&] {
      launch_query(device.queue(stream), tuning.query, target(), guard, keys, answers);
    });
  }

  // Checks for overfilling without waiting: collects the background count of set bits if it has
  // finished, and starts another if one is due. The caller holds `mutex`. Call this after enqueuing
  // a call's own work, so that an `OverfillError` loses no key.
  void poll_fill() {
    if (ledger.expects_count()) {
      const std::optional<uint64_t> bits = bit_count.result();
      if (!bits) return;
      ledger.take_count(*bits);
    }
    ledger.review_adds([&] { bit_count.start(device, sequencer.after_all(), target()); });
  }

  void query(const DeviceBatch& keys, const Answers& answers, Stream stream) {
    check_keys(keys, ordinal(), parameters.shape.seed);
    if (keys.size == 0) return;
    const std::lock_guard lock(mutex);
    ledger.check(keys);
    enqueue_query(keys, ledger.guard(target().notes), answers, stream);
    poll_fill();
  }

  DeviceBuffer compact(const DeviceBatch& keys, bool positions, Stream stream) {
    const OnDevice on_device(ordinal());
    const Compaction compaction(device, stream, keys);
    query(keys, compaction.answers(), stream);
    DeviceBuffer selected = compaction.gather(positions);
    catch_up();
    return selected;
  }

  size_t query_from_host(const Keys& keys, const bloomline::Answers& answers,
                         const Options& options) {
    const OnDevice on_device(ordinal());
    HostPipeline::check_keys(keys);
    const Batch batch(keys, catch_up().key_type(), Batch::Use::kQuery, options.threads);
    const BatchHasher hasher(batch, parameters.shape.seed);
    return pipeline.run(
        {hasher, &answers, tuning.host_chunk_keys, options.threads,
         [&](const DeviceBatch& chunk, const Answers& chunk_answers, Stream stream) {
           const std::lock_guard lock(mutex);
           enqueue_query(chunk, {}, chunk_answers, stream);
         }});
  }

  void merge(State& other, Merge how, Stream stream, bool allow_overfill) {
    const OnDevice on_device(ordinal());
    if (other.ordinal() != ordinal()) {
      throw ArgumentError(message("the filters are on GPUs ", ordinal(), " and ", other.ordinal(),
                                  "; copy one to the other's, through to_filter"));
    }
    if (&other == this) {
      const std::lock_guard lock(mutex);
      return ledger.check_unspoiled();
    }
    const std::scoped_lock lock(mutex, other.mutex);
    ledger.admit(other.ledger, how, allow_overfill);
    sequencer.write(stream, [&] {
      other.sequencer.read(
          stream, [&] { launch_merge(device.queue(stream), how, target(), other.target()); });
    });
    poll_fill();
  }

  // Copies the kernels' notes to the host, unless they cannot affect what is needed. Then throws
  // the oldest error that has not been thrown yet.
  void collect_notes(Need need = Need::kKeyType) {
    const std::lock_guard lock(mutex);
    if (need == Need::kEverything ||
        (need == Need::kErrors ? ledger.expects_errors() : ledger.expects_notes())) {
      Stream stream = sequencer.after_all();
      const detail::Notes noted = fetch(target().notes, stream);
      sequencer.write(stream, [&] { set_to_zero(target().notes, sizeof noted, stream); });
      ledger.take_notes(noted);
    }
    ledger.throw_next_error();
  }

  // Collects the notes, and waits for any count of set bits that is due. Returns the ledger. With
  // `Need::kErrors`, its key type may still be out of date.
  Ledger catch_up(Need need = Need::kKeyType) {
    collect_notes(need);
    const std::lock_guard lock(mutex);
    for (poll_fill(); ledger.expects_count(); poll_fill()) finish(sequencer.after_all());
    return ledger.ledger();
  }

  const Parameters parameters;
  const Device device;
  DeviceArray<Line> lines;
  DeviceArray<detail::Notes> notes;
  Tuning tuning;

  std::mutex mutex;  // Guards the ledger, the count and the sequencer. Queries change them too.
  DeferredLedger ledger;
  BackgroundCount bit_count;
  HostPipeline pipeline;
  Sequencer sequencer;  // Destroyed first: it waits for the kernels that use the memory above.
};

DeviceFilter::DeviceFilter(const Ledger& ledger, int device) {
  const OnDevice on_device(device);
  state_ = std::make_unique<State>(ledger, on_device.ordinal());
  state_->wipe(state_->sequencer.after_all());
}

DeviceFilter::DeviceFilter(const Filter& filter, int device)
    : DeviceFilter(filter.storage().ledger(), device) {
  const OnDevice on_device(state_->ordinal());
  Stream stream = state_->sequencer.after_all();
  copy(state_->target().lines, filter.lines().data(), size_bytes(), stream);
  finish(stream);
}

DeviceFilter DeviceFilter::like(const DeviceFilter& other) {
  const std::lock_guard lock(other.state_->mutex);
  return like(other.parameters(), other.state_->ledger.ledger().key_type().emptied(),
              other.device());
}

DeviceFilter::DeviceFilter(DeviceFilter&& other) noexcept = default;
DeviceFilter& DeviceFilter::operator=(DeviceFilter&& other) noexcept = default;
DeviceFilter::~DeviceFilter() = default;

void DeviceFilter::add(const DeviceKeys& keys, Stream stream, const Options& options) {
  const OnDevice on_device(device());
  check_keys(keys.layout(), device(), shape().seed);
  if (keys.size() == 0) return;
  const std::lock_guard lock(state_->mutex);
  state_->ledger.admit(keys.layout());
  // This counts nulls too. That is harmless: the fill is only checked a little sooner.
  state_->ledger.record_adds(keys.size(), options.allow_overfill);
  state_->enqueue_add(keys.layout(), stream);
  state_->poll_fill();
}

void DeviceFilter::contains(const DeviceKeys& keys, DeviceFlags hits, Stream stream) const {
  const OnDevice on_device(device());
  state_->query(keys.layout(), checked_answers(Form::kFlags, hits.bytes(), keys.size(), device()),
                stream);
}

void DeviceFilter::contains_bitmap(const DeviceKeys& keys, DeviceSpan<uint8_t> bitmap,
                                   Stream stream) const {
  const OnDevice on_device(device());
  state_->query(keys.layout(), checked_answers(Form::kBitmap, bitmap, keys.size(), device()),
                stream);
}

size_t DeviceFilter::count(const DeviceKeys& keys, Stream stream) const {
  const OnDevice on_device(device());
  const Total total(state_->device, stream);
  state_->query(keys.layout(), {.total = total.get()}, stream);
  const size_t hits = total.fetch();
  state_->catch_up();
  return hits;
}

DeviceArray<uint64_t> DeviceFilter::indices(const DeviceKeys& keys, Stream stream) const {
  return DeviceArray<uint64_t>(state_->compact(keys.layout(), /*positions=*/true, stream));
}

DeviceBuffer DeviceFilter::select_elements(const DeviceKeys& keys, Stream stream) const {
  return state_->compact(keys.layout(), /*positions=*/false, stream);
}

void DeviceFilter::add(const Keys& keys, const Options& options) {
  const OnDevice on_device(device());
  State& state = *state_;
  HostPipeline::check_keys(keys);
  state.collect_notes();
  const Batch batch(keys, state.ledger.ledger().key_type(), Batch::Use::kAdd, options.threads);
  const BatchHasher hasher(batch, shape().seed);
  state.ledger.admit(batch.type());
  state.ledger.record_adds(batch.keys().valid_count(), options.allow_overfill);
  state.pipeline.run({hasher, nullptr, state.tuning.host_chunk_keys, options.threads,
                      [&](const DeviceBatch& chunk, const Answers& /*none*/, Stream stream) {
                        const std::lock_guard lock(state.mutex);
                        state.enqueue_add(chunk, stream);
                      }});
  state.catch_up();
}

size_t DeviceFilter::contains(const Keys& keys, Flags hits, const Options& options) const {
  return state_->query_from_host(
      keys, bloomline::Answers::checked(Form::kFlags, hits.bytes(), keys.size()), options);
}

size_t DeviceFilter::contains_bitmap(const Keys& keys, std::span<uint8_t> bitmap,
                                     const Options& options) const {
  return state_->query_from_host(
      keys, bloomline::Answers::checked(Form::kBitmap, bitmap, keys.size()), options);
}

size_t DeviceFilter::count(const Keys& keys, const Options& options) const {
  return state_->query_from_host(keys, {}, options);
}

std::vector<uint64_t> DeviceFilter::indices(const Keys& keys, const Options& options) const {
  return hit_indices(keys.size(), [&](std::span<uint8_t> bitmap) {
    return contains_bitmap(keys, bitmap, options);
  });
}

void DeviceFilter::unite(const DeviceFilter& other, Stream stream, const Options& options) {
  state_->merge(*other.state_, Merge::kUnite, stream, options.allow_overfill);
}

void DeviceFilter::intersect(const DeviceFilter& other, Stream stream) {
  state_->merge(*other.state_, Merge::kIntersect, stream, /*allow_overfill=*/true);
}

void DeviceFilter::clear(Stream stream) {
  const OnDevice on_device(device());
  const std::lock_guard lock(state_->mutex);
  state_->wipe(stream);
  state_->ledger =
      DeferredLedger(Ledger(parameters(), state_->ledger.ledger().key_type().emptied()));
}

DeviceView DeviceFilter::view(Stream stream) const {
  const OnDevice on_device(device());
  state_->collect_notes();  // The view copies the key type, so that must be up to date.
  const std::lock_guard lock(state_->mutex);
  state_->ledger.check_view();
  const Target target = state_->target();
  state_->sequencer.read(stream, [] {});
  return {target.lines, shape(), state_->ledger.guard(target.notes)};
}

bool DeviceFilter::may_refuse_later(const DeviceKeys& keys) const {
  const std::lock_guard lock(state_->mutex);
  return state_->ledger.may_refuse(keys.layout());
}

void DeviceFilter::check() const {
  const OnDevice on_device(device());
  state_->catch_up(Need::kErrors);
}

void DeviceFilter::synchronize() const {
  const OnDevice on_device(device());
  state_->catch_up(Need::kEverything);
}

Filter DeviceFilter::to_filter() const {
  const OnDevice on_device(device());
  Storage storage(state_->catch_up(), Storage::ToOverwrite{});
  Stream stream = state_->sequencer.after_all();
  copy(storage.writable_lines().data(), state_->target().lines, size_bytes(), stream);
  finish(stream);
  return Filter::from_storage(std::move(storage));
}

Fill DeviceFilter::fill() const {
  const OnDevice on_device(device());
  state_->catch_up();
  return estimate_fill(shape(),
                       count_bits(state_->device, state_->sequencer.after_all(), state_->target()));
}

KeyType DeviceFilter::key_type() const {
  const OnDevice on_device(device());
  return state_->catch_up().key_type();
}

const Parameters& DeviceFilter::parameters() const { return state_->parameters; }

int DeviceFilter::device() const { return state_->ordinal(); }

void DeviceFilter::tune(const Tuning& tuning) {
  constexpr size_t kMostChunkKeys = size_t{1} << 30;
  const size_t chunk = tuning.host_chunk_keys;
  if (chunk == 0 || chunk % 64 != 0 || chunk > kMostChunkKeys) {
    throw ArgumentError(message("host_chunk_keys must be a multiple of 64, from 64 to ",
                                kMostChunkKeys, ", not ", chunk));
  }
  state_->tuning = tuning;
}

}  // namespace bloomline::cuda
