// The GPU benchmark: every kernel, for device and host keys, beside the CPU backend, cuCollections
// and the card's own limits. A time runs from the call until the card is done.
//
//   gpu_bench RESULTS.json [BATCH_KEYS FILTER_BYTES...]
#include <bloomline/bloomline.h>
#include <bloomline/cuda.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "bench/gpu/ceilings.h"
#include "bench/gpu/peers.h"
#include "common/message.h"
#include "cuda/runtime.h"
#include "measure/report.h"
#include "measure/workload.h"

namespace bloomline::bench {
namespace {

using cuda::AddKernel;
using cuda::DeviceArray;
using cuda::DeviceSpan;
using cuda::QueryKernel;
using measure::Contender;
using measure::Figures;
using measure::Role;
using Action = std::function<void()>;

constexpr size_t kBatchKeys = size_t{1} << 28;
constexpr size_t kFilterBytes[] = {size_t{8} << 20, size_t{128} << 20, size_t{2} << 30};
constexpr int kTurns = 3;

void finish() { cuda::finish(nullptr); }

Action and_finish(Action work) {
  return [work = std::move(work)] {
    work();
    finish();
  };
}

void expect(bool right, const char* what) {
  if (!right) throw std::runtime_error(what);
}

// One array in ordinary, pinned and device memory.
struct Batch {
  explicit Batch(size_t size)
      : ordinary(size),
        pinned_memory(cuda::make_pinned(size * sizeof(uint64_t))),
        pinned(static_cast<uint64_t*>(pinned_memory.get()), size),
        device(size) {}

  void fill(const auto& id_of) {
    for (size_t i = 0; i < ordinary.size(); ++i) ordinary[i] = measure::random_key(id_of(i));
    std::ranges::copy(ordinary, pinned.begin());
    upload(pinned);
    finish();
  }

  void upload(std::span<const uint64_t> from) {
    cuda::copy(device.data().get(), from.data(), from.size_bytes(), nullptr);
  }

  std::vector<uint64_t> ordinary;
  cuda::PinnedMemory pinned_memory;
  std::span<uint64_t> pinned;
  DeviceArray<uint64_t> device;
};

// All the cases of one filter size. Adds go into an empty filter, and queries to a full one.
class Cases {
 public:
  Cases(size_t filter_bytes, Batch& batch, std::vector<measure::Row>& rows)
      : rows_(rows),
        batch_(batch),
        size_(batch.ordinary.size()),
        cpu_({.fpr = kDefaultFpr, .max_bytes = filter_bytes}),
        gpu_(cpu_),
        peers_(make_peers(cpu_.size_bytes())),
        bare_lines_(cpu_.shape().line_count),
        truth_(cpu_.capacity(), size_, 0.5),
        hits_(size_),
        device_hits_(size_),
        label_(filter_bytes >> 20 > 0 ? message(filter_bytes >> 20, " MiB")
                                      : message(filter_bytes, " bytes")) {
    cuda::set_to_zero(bare_lines_.data().get(), bare_lines_.data().size_bytes(), nullptr);
  }

  void run() {
    load_keys_from(0);
    time_adds();
    fill_to_capacity();
    sweep("add", [&](auto& filter, const auto& keys, auto&& /*hits*/) { add_again(filter, keys); });
    batch_.fill([&](size_t i) { return truth_.query_id(i); });
    time_queries();
    sweep("query",
          [](auto& filter, const auto& keys, auto&& hits) { filter.contains(keys, hits); });
  }

 private:
  // A small filter gets its keys many times over, so that a launch is long enough to time.
  void load_keys_from(size_t first) {
    batch_.fill([&](size_t i) { return (first + i) % cpu_.capacity(); });
  }

  void fill_to_capacity() {
    gpu_.tune({});
    for (size_t first = size_; first < cpu_.capacity(); first += size_) {
      load_keys_from(first);
      gpu_.add(batch_.device);
      for (const Peer& peer : peers_) peer.add(batch_.device);
    }
    cpu_ = gpu_.to_filter();
  }

  // Nothing can overfill, and a sweep should not pay for measuring that.
  static void add_again(auto& filter, const auto& keys) {
    if constexpr (std::convertible_to<decltype(keys), Keys>) {
      filter.add(keys, {.allow_overfill = true});
    } else {
      filter.add(keys, nullptr, {.allow_overfill = true});
    }
  }

  void time_adds() {
    cpu_.add(batch_.ordinary);
    const double expected = cpu_.fill().keys;
    const auto ours = [&](const char* name, AddKernel kernel, const Action& work) -> Contender {
      return {.name = name,
              .prepare = and_finish([=, this] { gpu_.tune({.add = kernel}), gpu_.clear(); }),
              .run = and_finish(work),
              .check = [=, this] {
                expect(gpu_.fill().keys == expected, "it did not set as many bits as the CPU");
                return Figures();
              }};
    };
    const Action add_device_keys = [&] { gpu_.add(batch_.device); };
    std::vector<Contender> contenders{
        ours("Bloomline GPU", AddKernel::kAutomatic, add_device_keys),
        ours("Bloomline GPU, plain", AddKernel::kPlain, add_device_keys),
        ours("Bloomline GPU, cooperative", AddKernel::kCooperative, add_device_keys),
        ours("Bloomline GPU, partitioned", AddKernel::kPartitioned, add_device_keys),
        {.name = "Bloomline CPU",
         .threads = available_threads(),
         .prepare = [&] { cpu_.clear(); },
         .run = [&] { cpu_.add(batch_.ordinary); }},
        ceiling("bare random atomics",
                [&] { set_bits_in_random_lines(bare_lines_, size_, multiprocessors_); })};
    // What a peer adds here is checked by its queries.
    for (const Peer& peer : peers_) {
      contenders.push_back({.name = peer.name,
                            .role = Role::kPeer,
                            .prepare = and_finish(peer.clear),
                            .run = and_finish([&] { peer.add(batch_.device); })});
    }
    time("add, device keys", contenders);

    time("add, pinned host keys",
         {ours("Bloomline GPU", AddKernel::kAutomatic, [&] { gpu_.add(batch_.pinned); }),
          pinned_copy()});
    time("add, ordinary host keys",
         {ours("Bloomline GPU", AddKernel::kAutomatic, [&] { gpu_.add(batch_.ordinary); }),
          as_peer(ours("plain copy and launch", AddKernel::kAutomatic,
                       [&] { batch_.upload(batch_.ordinary), add_device_keys(); }))});
  }

  void time_queries() {
    const auto to_host = [&](const std::string& name, const Action& work) -> Contender {
      return {.name = name,
              .prepare = [&] { gpu_.tune({}), std::ranges::fill(hits_, 0); },
              .run = and_finish(work),
              .check = [&] { return truth_.check(hits_, cpu_.size_bytes(), cpu_.fpr()); }};
    };
    const auto to_device = [&](const std::string& name, QueryKernel kernel, const Action& work) {
      Contender contender = to_host(name, work);
      contender.prepare = and_finish([=, this] {
        gpu_.tune({.query = kernel});
        cuda::set_to_zero(device_hits_.data().get(), size_, nullptr);
      });
      contender.check = [this, check = contender.check] { return download_hits(size_), check(); };
      return contender;
    };
    const QueryKernel usual = cuda::Tuning().query;
    const Action ask = [&] { gpu_.contains(batch_.device, device_hits_); };
    std::vector<Contender> contenders{
        to_device("Bloomline GPU", usual, ask),
        to_device("Bloomline GPU, plain", QueryKernel::kPlain, ask),
        to_device("Bloomline GPU, two lanes", QueryKernel::kTwoLanes, ask),
        to_device("Bloomline GPU, four lanes", QueryKernel::kFourLanes, ask),
        to_host("Bloomline CPU", [&] { cpu_.contains(batch_.ordinary, hits_); })};
    contenders.back().threads = available_threads();
    contenders.push_back(ceiling("bare random reads",
                                 [&] { read_random_lines(bare_lines_, size_, multiprocessors_); }));
    for (const Peer& peer : peers_) {
      contenders.push_back(as_peer(to_device(
          peer.name, usual, [&] { peer.contains(batch_.device, device_hits_.data().get()); })));
    }
    time("query, device keys", contenders);

    time("query, pinned host keys",
         {to_host("Bloomline GPU", [&] { gpu_.contains(batch_.pinned, hits_); }), pinned_copy()});
    time("query, ordinary host keys",
         {to_host("Bloomline GPU", [&] { gpu_.contains(batch_.ordinary, hits_); }),
          as_peer(to_host("plain copy, launch and copy back",
                          [&] { batch_.upload(batch_.ordinary), ask(), download_hits(size_); }))});
  }

  // From which batch size on does the GPU win? Each run takes the next stretch of the keys, so that
  // its lines are not in cache from the run before.
  void sweep(const std::string& operation, const auto& call) {
    const bool is_query = operation == "query";
    for (size_t count = 64; count <= size_; count *= 4) {
      size_t first = 0;
      const auto host_keys = [&] { return std::span(batch_.ordinary).subspan(first, count); };
      const auto contender = [&](const char* name, unsigned threads, bool on_device,
                                 const Action& work) -> Contender {
        return {.name = name,
                .threads = threads,
                .prepare = [&] { first = first + 2 * count <= size_ ? first + count : 0; },
                .run = work,
                .check =
                    [&, on_device] {
                      if (is_query) check_hits(host_keys(), on_device);
                      return Figures();
                    }};
      };
      time(message(operation, ", batch of ", count),
           {contender("Bloomline CPU", available_threads(), false,
                      [&] { call(cpu_, host_keys(), hits_); }),
            contender("Bloomline GPU, device keys", 1, true, and_finish([&] {
                        call(gpu_, DeviceSpan(batch_.device.data().get() + first, count),
                             device_hits_);
                      })),
            contender("Bloomline GPU, ordinary host keys", 1, false,
                      [&] { call(gpu_, host_keys(), hits_); })},
           count);
    }
    expect(gpu_.to_filter() == cpu_, "the GPU's filter differs from the CPU's");
  }

  void check_hits(std::span<const uint64_t> keys, bool on_device) {
    if (on_device) download_hits(keys.size());
    std::vector<uint8_t> expected(keys.size());
    cpu_.contains(keys, expected);
    expect(std::equal(expected.begin(), expected.end(), hits_.begin()), "its answers are wrong");
  }

  void download_hits(size_t count) {
    cuda::copy(hits_.data(), device_hits_.data().get(), count, nullptr);
    finish();
  }

  static Contender as_peer(Contender contender) {
    contender.role = Role::kPeer;
    return contender;
  }

  static Contender ceiling(const char* name, const Action& work) {
    return {.name = name, .role = Role::kCeiling, .run = and_finish(work)};
  }

  Contender pinned_copy() {
    return ceiling("pinned copy of the keys", [&] { batch_.upload(batch_.pinned); });
  }

  void time(const std::string& name, const std::vector<Contender>& contenders, size_t count = 0) {
    if (count == 0) count = size_;
    // A first run loads kernels, pins buffers and grows the pool of scratch memory.
    for (const Contender& contender : contenders) static_cast<void>(contender.time_once());
    const auto rows =
        measure::time_in_turns(message(name, ", ", label_), count, contenders, kTurns,
                               {{"filter_bytes", cpu_.size_bytes()}, {"batch", count}});
    measure::print_table(std::cout, rows);
    rows_.insert(rows_.end(), rows.begin(), rows.end());
  }

  std::vector<measure::Row>& rows_;
  Batch& batch_;
  size_t size_;
  unsigned multiprocessors_ = cuda::device_info().multiprocessors;
  Filter cpu_;
  cuda::DeviceFilter gpu_;
  std::vector<Peer> peers_;
  DeviceArray<Line> bare_lines_;
  measure::Truth truth_;
  std::vector<uint8_t> hits_;
  DeviceArray<uint8_t> device_hits_;
  std::string label_;
};

void run(const std::vector<std::string>& arguments) {
  expect(arguments.size() == 1 || arguments.size() > 2,
         "usage: gpu_bench RESULTS.json [BATCH_KEYS FILTER_BYTES...]");
  std::vector<size_t> sizes(std::begin(kFilterBytes), std::end(kFilterBytes));
  if (arguments.size() > 1) sizes.clear();
  for (size_t i = 2; i < arguments.size(); ++i) sizes.push_back(std::stoull(arguments[i]));

  const cuda::DeviceInfo card = cuda::device_info();
  std::cout << card.name << ", " << (card.l2_bytes >> 20) << " MiB of L2\n";
  if (make_peers(sizeof(Line)).empty()) std::cout << "Built without cuCollections: no peers.\n";
  Batch batch(arguments.size() > 1 ? std::stoull(arguments[1]) : kBatchKeys);
  std::vector<measure::Row> rows;
  for (const size_t filter_bytes : sizes) {
    Cases(filter_bytes, batch, rows).run();
    std::ofstream results(arguments[0]);  // Each time, so that a run cut short leaves something.
    measure::print_json(results, "gpu", rows);
    if (!results.flush()) throw FileError("write", arguments[0], errno);
  }
}

}  // namespace
}  // namespace bloomline::bench

int main(int argc, char** argv) {
  try {
    bloomline::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "gpu_bench: " << error.what() << '\n';
    return 1;
  }
}
