#include <algorithm>
#include <span>
#include <vector>

#include "bench/gpu/cases.h"
#include "bench/gpu/key_arrays.h"
#include "bloomline/bloomline.h"

namespace bloomline::bench {
namespace {

using measure::Contender;

constexpr size_t kLeastBatchKeys = 64;

// 1, 2, 4 and so on, and all that there are.
std::vector<unsigned> thread_counts() {
  std::vector<unsigned> counts;
  for (unsigned threads = 1; threads < available_threads(); threads *= 2) counts.push_back(threads);
  counts.push_back(available_threads());
  return counts;
}

// Each run takes the next stretch of the keys, so that its lines are not in cache from the run
// before, and so that the keys of an add are new.
class Sweeps {
 public:
  explicit Sweeps(const Setting& setting)
      : setting_(setting),
        size_(divide_up(setting.batch_keys, 4)),  // One CPU thread would take long over them all.
        keys_(size_),
        hits_(size_),
        cpu_(Filter::like(setting.parameters)),
        gpu_(cuda::DeviceFilter::like(setting.parameters)) {}

  void time_adds() {
    keys_.fill(add_count(), [](size_t i) { return i; });
    std::vector<Contender> by_threads;
    for (const unsigned threads : thread_counts()) by_threads.push_back(cpu_add(threads));
    time_by_threads("add", by_threads);
    time_by_batch("add",
                  {cpu_add(available_threads()),
                   gpu_add("Bloomline GPU, device keys", [&] { gpu_.add(device_keys()); }),
                   gpu_add("Bloomline GPU, ordinary host keys", [&] { gpu_.add(host_keys()); })});
  }

  void time_queries() {
    cpu_.add(keys_.ordinary());
    gpu_ = cuda::DeviceFilter(cpu_);
    const measure::Truth truth(add_count(), size_, 0.5);
    keys_.fill(size_, [&](size_t i) { return truth.query_id(i); });
    expected_.resize(size_);
    cpu_.contains(keys_.ordinary(), expected_);

    std::vector<Contender> by_threads;
    for (const unsigned threads : thread_counts()) by_threads.push_back(cpu_query(threads));
    time_by_threads("query", by_threads);
    time_by_batch("query", {cpu_query(available_threads()),
                            query("Bloomline GPU, device keys", /*on_device=*/true,
                                  and_finish([&] { gpu_.contains(device_keys(), hits_.device); })),
                            query("Bloomline GPU, ordinary host keys", /*on_device=*/false,
                                  [&] { gpu_.contains(host_keys(), hits_.host); })});
  }

 private:
  [[nodiscard]] size_t add_count() const { return std::min<size_t>(size_, cpu_.capacity()); }

  [[nodiscard]] std::span<const uint64_t> host_keys() const {
    return keys_.ordinary().subspan(stretch_.begin, count_);
  }
  [[nodiscard]] cuda::DeviceSpan<const uint64_t> device_keys() const {
    return {keys_.device().get() + stretch_.begin, count_};
  }

  // Returns whether it had to start again from the first key.
  bool take_next_stretch() {
    const bool starts_again = stretch_.end + count_ > keys_.size();
    const size_t begin = starts_again ? 0 : stretch_.end;
    stretch_ = {begin, begin + count_};
    return starts_again;
  }

  void prepare_add() {
    if (take_next_stretch()) cpu_.clear(), gpu_.clear(), gpu_.synchronize();
  }

  measure::Figures check_add(const auto& filter) const {
    return expect(filter.count(host_keys()) == count_, "a key that was added was not found");
  }

  Contender cpu_add(unsigned threads) {
    return {.name = "Bloomline CPU",
            .threads = threads,
            .prepare = [this] { prepare_add(); },
            .run = [=, this] { cpu_.add(host_keys(), {.threads = threads}); },
            .check = [this] { return check_add(cpu_); }};
  }

  Contender gpu_add(const char* name, const Action& work) {
    return {.name = name,
            .prepare = [this] { prepare_add(); },
            .run = and_finish(work),
            .check = [this] { return check_add(gpu_); }};
  }

  Contender query(const char* name, bool on_device, const Action& work) {
    return {.name = name,
            .prepare = [=, this] { take_next_stretch(), hits_.wipe(count_, on_device); },
            .run = work,
            .check =
                [=, this] {
                  if (on_device) hits_.download(count_);
                  return expect(
                      std::ranges::equal(std::span(hits_.host).first(count_),
                                         std::span(expected_).subspan(stretch_.begin, count_)),
                      "its answers are wrong");
                }};
  }

  Contender cpu_query(unsigned threads) {
    Contender contender = query("Bloomline CPU", /*on_device=*/false, [=, this] {
      cpu_.contains(host_keys(), hits_.host, {.threads = threads});
    });
    contender.threads = threads;
    return contender;
  }

  void time_by_threads(const char* operation, const std::vector<Contender>& contenders) {
    count_ = keys_.size();
    setting_.time(message(operation, ", CPU threads"), count_, contenders);
  }

  // From which batch size on does the GPU win?
  void time_by_batch(const char* operation, const std::vector<Contender>& contenders) {
    for (count_ = kLeastBatchKeys; count_ <= keys_.size(); count_ *= 4) {
      setting_.time(message(operation, ", batch of ", count_), count_, contenders,
                    {{"batch", count_}});
    }
  }

  const Setting& setting_;
  size_t size_;
  KeyArrays keys_;
  Hits hits_;
  Filter cpu_;
  cuda::DeviceFilter gpu_;
  std::vector<uint8_t> expected_;
  size_t count_ = 0;  // The keys in a run.
  Range stretch_{0, 0};
};

}  // namespace

void time_sweeps(const Setting& setting) {
  Sweeps sweeps(setting);
  sweeps.time_adds();
  sweeps.time_queries();
}

}  // namespace bloomline::bench
