#include "cuda/host_pipeline.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include "bloomline/parallel.h"
#include "cuda/arguments.h"
#include "cuda/runtime.h"

namespace bloomline::cuda {
namespace {

using Form = bloomline::Answers::Form;

// One thread copies about 10 GB/s, so this many fill a PCIe 5 link. Each thread needs pinned memory
// for two chunks.
constexpr unsigned kMostThreads = 8;
constexpr double kStagingNanosecondsPerKey = 0.8;

// The keys as one array that can be copied to the device unchanged, if they are numbers or hashes.
// All other keys are hashed on the host, and only their hashes are sent.
std::optional<DeviceBatch> as_array(const Keys& keys) {
  return std::visit(
      [&]<class Data>(const Data& data) -> std::optional<DeviceBatch> {
        if constexpr (Number<Pointee<Data>>) {
          return DeviceKeys(DeviceSpan(data, keys.size())).layout();
        } else if constexpr (std::is_same_v<Data, Hashes>) {
          return DeviceKeys::hashed({data.values, keys.size()}, data.seed, data.kind).layout();
        } else {
          return std::nullopt;
        }
      },
      keys.data());
}

// Whether the array is in pinned memory, which the device can read directly. Both ends are checked,
// since a caller may have pinned only a part.
bool is_pinned(const DeviceBatch& array) {
  const auto* first = static_cast<const std::byte*>(array.elements);
  return locate(first).type == cudaMemoryTypeHost &&
         locate(first + array.size * array.element_bytes - 1).type == cudaMemoryTypeHost;
}

// Whether a column's values lie in GPU memory, where the host cannot read them. It goes by the
// first value, and cannot see into a `Column` or a `KeySource`.
bool is_on_device(const Keys& column) {
  const auto leads_there = [](const void* address) {
    return address != nullptr && locate(address).type == cudaMemoryTypeDevice;
  };
  const auto is_there = [&]<class Data>(const Data& data) {
    if constexpr (std::is_same_v<Data, const std::string_view*>) {
      return leads_there(data) || (!data->empty() && leads_there(data->data()));
    } else if constexpr (Number<Pointee<Data>>) {
      return leads_there(data);
    } else if constexpr (requires { data.bytes; }) {  // Packed strings, or those of one length.
      return leads_there(data.bytes);
    } else if constexpr (requires { data.counts; }) {  // Times.
      return leads_there(data.counts);
    } else if constexpr (std::is_same_v<Data, Hashes>) {
      return leads_there(data.values);
    } else if constexpr (std::is_same_v<Data, Dictionary>) {
      return is_on_device(*data.values);
    } else {
      return false;
    }
  };
  return column.size() > 0 && std::visit(is_there, column.data());
}

size_t answer_bytes(Form form, size_t key_count) {
  if (form == Form::kCountOnly) return 0;
  return form == Form::kFlags ? key_count : divide_up(key_count, 8);
}

// The parts of a chunk's buffer, on the host or the device.
struct Parts {
  uint64_t* elements;
  uint64_t* validity;
  uint64_t* total;
  uint8_t* answers;  // Straight after `total`, so that one copy brings both.

  static size_t bytes_for(size_t keys) { return (keys + keys / 64 + 1) * sizeof(uint64_t) + keys; }

  Parts(void* buffer, size_t keys)
      : elements(static_cast<uint64_t*>(buffer)),
        validity(elements + keys),
        total(validity + keys / 64),
        answers(reinterpret_cast<uint8_t*>(total + 1)) {}
};

}  // namespace

// The buffers and the stream that carry one chunk of keys to the device, and its answers back.
class HostPipeline::Slot {
 public:
  explicit Slot(size_t capacity)
      : capacity_(capacity),
        pinned_(make_pinned(Parts::bytes_for(capacity))),
        buffer_(Parts::bytes_for(capacity), 1),
        host_(pinned_.get(), capacity),
        device_(buffer_.get(), capacity) {}

  [[nodiscard]] size_t capacity() const { return capacity_; }

  // Enqueues the copies and the kernel for `chunk`. `array` is `as_array` of the job's keys.
  void start(const Job& job, const std::optional<DeviceBatch>& array, bool pinned, Range chunk) {
    DeviceBatch batch = array.value_or(DeviceBatch{.encoding = DeviceKeys::Encoding::kHash});
    const size_t bytes = chunk.size() * batch.element_bytes;
    const void* source = host_.elements;
    if (array) {
      source = static_cast<const std::byte*>(array->elements) + chunk.begin * batch.element_bytes;
      if (!pinned) source = std::memcpy(host_.elements, source, bytes);
    } else {
      job.hasher.hash(chunk.begin, {host_.elements, chunk.size()});
    }
    copy(device_.elements, source, bytes, stream());
    batch.elements = device_.elements;
    batch.size = chunk.size();
    batch.kind = KeyKind::kNone;
    if (job.keys().has_validity()) batch.validity = send_validity(job.keys(), chunk);

    if (job.answers == nullptr) {
      job.enqueue(batch, {}, stream());
    } else {
      enqueue_query(job, batch);
    }
    in_flight_ = chunk;
  }

  // Waits for the chunk in flight, if any, delivers its answers and returns its number of hits.
  size_t collect(const Job& job) {
    if (!in_flight_) return 0;
    const Range chunk = *std::exchange(in_flight_, std::nullopt);
    finish(stream());
    if (job.answers == nullptr) return 0;
    const Form form = job.answers->form;
    std::copy_n(host_.answers, answer_bytes(form, chunk.size()),
                job.answers->bytes + answer_bytes(form, chunk.begin));
    return *host_.total;
  }

 private:
  [[nodiscard]] Stream stream() const { return stream_.get(); }

  const uint8_t* send_validity(const Keys& keys, Range chunk) {
    size_t words = 0;
    for (size_t first = chunk.begin; first < chunk.end; first += 64) {
      host_.validity[words++] = keys.valid_bits(first, std::min<size_t>(64, chunk.end - first));
    }
    copy(device_.validity, host_.validity, words * sizeof(uint64_t), stream());
    return reinterpret_cast<const uint8_t*>(device_.validity);
  }

  void enqueue_query(const Job& job, const DeviceBatch& batch) {
    const Form form = job.answers->form;
    set_to_zero(device_.total, sizeof(uint64_t), stream());
    Answers answers = answers_in(form, device_.answers);
    answers.total = device_.total;
    job.enqueue(batch, answers, stream());
    copy(host_.total, device_.total, sizeof(uint64_t) + answer_bytes(form, batch.size), stream());
  }

  size_t capacity_;
  PinnedMemory pinned_;
  DeviceBuffer buffer_;
  Parts host_;
  Parts device_;
  std::optional<Range> in_flight_;
  OwnedStream stream_ = make_stream();
};

// One call's state, which its threads share.
class HostPipeline::Run {
 public:
  Run(HostPipeline& pipeline, const Job& job)
      : pipeline_(pipeline),
        job_(job),
        array_(as_array(job.keys())),
        pinned_(array_ && is_pinned(*array_)) {}

  void work() {
    try {
      take_chunks();
    } catch (...) {
      next_key_ = job_.keys().size();
      throw;
    }
  }

  [[nodiscard]] size_t hits() const { return hits_; }

 private:
  // If this throws, the slots' destructors wait for their streams. So no copy is still reading the
  // caller's keys when the exception arrives.
  void take_chunks() {
    const OnDevice on_device(pipeline_.device_);
    const size_t size = job_.keys().size();
    std::array<std::unique_ptr<Slot>, 2> slots;
    for (size_t turn = 0, first = 0; (first = next_key_.fetch_add(job_.chunk_keys)) < size;
         ++turn) {
      std::unique_ptr<Slot>& slot = slots[turn % slots.size()];
      if (!slot) slot = pipeline_.take_slot(job_.chunk_keys);
      hits_ += slot->collect(job_);
      slot->start(job_, array_, pinned_, {first, std::min(first + job_.chunk_keys, size)});
    }
    for (std::unique_ptr<Slot>& slot : slots) {
      if (!slot) continue;
      hits_ += slot->collect(job_);
      pipeline_.give_back(std::move(slot));
    }
  }

  HostPipeline& pipeline_;
  const Job& job_;
  std::optional<DeviceBatch> array_;
  bool pinned_;
  std::atomic<size_t> next_key_ = 0;
  std::atomic<size_t> hits_ = 0;
};

HostPipeline::HostPipeline(int device) : device_(device) {}
HostPipeline::~HostPipeline() = default;

void HostPipeline::check_keys(const Keys& keys) {
  if (!std::ranges::any_of(keys.columns(), is_on_device)) return;
  throw ArgumentError(keys.columns().size() == 1 && as_array(keys)
                          ? "the keys are in GPU memory; pass them as a DeviceSpan"
                          : "the keys are in GPU memory, but this call reads them on the host; "
                            "copy them there");
}

size_t HostPipeline::run(const Job& job) {
  if (job.keys().size() == 0) return 0;
  const auto threads = std::min<size_t>(
      {threads_for(kStagingNanosecondsPerKey * job.keys().size(), job.thread_limit), kMostThreads,
       divide_up(job.keys().size(), job.chunk_keys)});
  Run shared(*this, job);
  run_workers(threads, [&] { shared.work(); });
  return shared.hits();
}

std::unique_ptr<HostPipeline::Slot> HostPipeline::take_slot(size_t chunk_keys) {
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(idle_slots_, [&](const auto& slot) { return slot->capacity() != chunk_keys; });
    if (!idle_slots_.empty()) {
      std::unique_ptr<Slot> slot = std::move(idle_slots_.back());
      idle_slots_.pop_back();
      return slot;
    }
  }
  return std::make_unique<Slot>(chunk_keys);
}

void HostPipeline::give_back(std::unique_ptr<Slot> slot) {
  const std::lock_guard lock(mutex_);
  idle_slots_.push_back(std::move(slot));
}

}  // namespace bloomline::cuda
