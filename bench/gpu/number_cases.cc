#include <algorithm>
#include <string>
#include <vector>

#include "bench/gpu/cases.h"
#include "bench/gpu/ceilings.h"
#include "bench/gpu/key_arrays.h"
#include "bench/gpu/peers.h"
#include "bench/gpu/view_kernels.h"
#include "bloomline/bloomline.h"

namespace bloomline::bench {
namespace {

using cuda::AddKernel;
using cuda::QueryKernel;
using measure::Contender;
using measure::Role;

// Adds go into an empty filter, and queries to a full one.
class NumberCases {
 public:
  explicit NumberCases(const Setting& setting)
      : setting_(setting),
        keys_(setting.batch_keys),
        hits_(setting.batch_keys),
        cpu_(Filter::like(setting.parameters)),
        gpu_(cuda::DeviceFilter::like(setting.parameters)),
        peers_(make_peers(cpu_.size_bytes())),
        bare_lines_(cpu_.shape().line_count),
        truth_(cpu_.capacity(), setting.batch_keys, 0.5) {
    cuda::set_to_zero(bare_lines_.data().get(), bare_lines_.data().size_bytes(), nullptr);
  }

  void run() {
    constexpr size_t kRepeats = 16;
    const size_t add_count = std::min<size_t>(setting_.batch_keys, cpu_.capacity());
    load_keys_to_add(add_count, add_count);
    time_device_adds("add, device keys");
    time_host_adds();
    load_keys_to_add(add_count, divide_up(add_count, kRepeats));
    time_device_adds(message("add, device keys that come ", kRepeats, " times"));

    fill_to_capacity();
    keys_.fill(setting_.batch_keys, [&](size_t i) { return truth_.query_id(i); });
    time_device_queries();
    time_host_queries();
  }

 private:
  void load_keys_to_add(size_t count, size_t distinct_count) {
    keys_.fill(count, [&](size_t i) { return i % distinct_count; });
    cpu_.clear();
    cpu_.add(keys_.ordinary());
    expected_fill_ = cpu_.fill().keys;
  }

  void fill_to_capacity() {
    gpu_.tune({});
    gpu_.clear();
    for (const Peer& peer : peers_) peer.clear();
    for (size_t first = 0; first < cpu_.capacity(); first += keys_.size()) {
      keys_.fill(std::min<size_t>(setting_.batch_keys, cpu_.capacity() - first),
                 [&](size_t i) { return first + i; });
      gpu_.add(keys_.device());
      for (const Peer& peer : peers_) peer.add(keys_.device());
    }
    cpu_ = gpu_.to_filter();
  }

  Contender our_add(const char* name, AddKernel kernel, const Action& work) {
    return {.name = name,
            .prepare = and_finish([=, this] { gpu_.tune({.add = kernel}), gpu_.clear(); }),
            .run = and_finish(work),
            .check = [this] {
              return expect(gpu_.fill().keys == expected_fill_,
                            "it did not set as many bits as the CPU");
            }};
  }

  Contender peer_add(const Peer& peer) {
    return {.name = peer.name,
            .role = Role::kPeer,
            .prepare = and_finish(peer.clear),
            .run = and_finish([&] { peer.add(keys_.device()); }),
            .check = [&] {
              hits_.wipe(keys_.size(), /*on_device=*/true);
              peer.contains(keys_.device(), hits_.device.data().get());
              hits_.download(keys_.size());
              return expect(std::count(hits_.host.data(), hits_.host.data() + keys_.size(), 0) == 0,
                            "a key that was added was not found");
            }};
  }

  void time_device_adds(const std::string& name) {
    const Action add = [&] { gpu_.add(keys_.device()); };
    std::vector<Contender> contenders{
        our_add("Bloomline GPU", AddKernel::kAutomatic, add),
        our_add("Bloomline GPU, plain", AddKernel::kPlain, add),
        our_add("Bloomline GPU, cooperative", AddKernel::kCooperative, add),
        our_add("Bloomline GPU, partitioned", AddKernel::kPartitioned, add),
        {.name = "Bloomline CPU",
         .threads = available_threads(),
         .prepare = [&] { cpu_.clear(); },
         .run = [&] { cpu_.add(keys_.ordinary()); }},
        ceiling("bare random atomics",
                [&] { set_bits_in_random_lines(bare_lines_, keys_.size(), multiprocessors_); })};
    for (const Peer& peer : peers_) contenders.push_back(peer_add(peer));
    time(name, contenders);
  }

  void time_host_adds() {
    constexpr AddKernel kUsual = AddKernel::kAutomatic;
    time("add, pinned host keys",
         {our_add("Bloomline GPU", kUsual, [&] { gpu_.add(keys_.pinned()); }), pinned_copy()});
    time("add, ordinary host keys",
         {our_add("Bloomline GPU", kUsual, [&] { gpu_.add(keys_.ordinary()); }),
          as_peer(our_add("plain copy and launch", kUsual,
                          [&] { keys_.upload(keys_.ordinary()), gpu_.add(keys_.device()); }))});
  }

  enum class Answers { kOnHost, kOnDevice };

  Contender query(const std::string& name, Answers answers, const Action& work,
                  QueryKernel kernel = cuda::Tuning().query) {
    const bool on_device = answers == Answers::kOnDevice;
    return {
        .name = name,
        .prepare = [=, this] { gpu_.tune({.query = kernel}), hits_.wipe(keys_.size(), on_device); },
        .run = and_finish(work),
        .check =
            [=, this] {
              if (on_device) hits_.download(keys_.size());
              return truth_.check(hits_.host, cpu_.size_bytes(), cpu_.fpr());
            }};
  }

  // A peer has our filter's size, and makes no promise of an error rate. Its rate is recorded.
  Contender peer_query(const Peer& peer) {
    Contender contender = query(peer.name, Answers::kOnDevice,
                                [&] { peer.contains(keys_.device(), hits_.device.data().get()); });
    contender.check = [this] {
      hits_.download(keys_.size());
      return truth_.accuracy(hits_.host, cpu_.size_bytes());
    };
    return as_peer(contender);
  }

  void time_device_queries() {
    constexpr Answers kOnDevice = Answers::kOnDevice;
    const Action ask = [&] { gpu_.contains(keys_.device(), hits_.device); };
    const cuda::DeviceView view = gpu_.view();
    std::vector<Contender> contenders{
        query("Bloomline GPU", kOnDevice, ask),
        query("Bloomline GPU, plain", kOnDevice, ask, QueryKernel::kPlain),
        query("Bloomline GPU, two lanes", kOnDevice, ask, QueryKernel::kTwoLanes),
        query("Bloomline GPU, four lanes", kOnDevice, ask, QueryKernel::kFourLanes),
        query("Bloomline GPU, view", kOnDevice,
              [&] { ask_view(view, keys_.device(), hits_.device); }),
        query("Bloomline CPU", Answers::kOnHost,
              [&] { cpu_.contains(keys_.ordinary(), hits_.host); })};
    contenders.back().threads = available_threads();
    contenders.push_back(ceiling("bare random reads", [&] {
      read_random_lines(bare_lines_, keys_.size(), multiprocessors_);
    }));
    for (const Peer& peer : peers_) contenders.push_back(peer_query(peer));
    time("query, device keys", contenders);
  }

  void time_host_queries() {
    constexpr Answers kOnHost = Answers::kOnHost;
    time("query, pinned host keys",
         {query("Bloomline GPU", kOnHost, [&] { gpu_.contains(keys_.pinned(), hits_.host); }),
          pinned_copy()});
    time("query, ordinary host keys",
         {query("Bloomline GPU", kOnHost, [&] { gpu_.contains(keys_.ordinary(), hits_.host); }),
          as_peer(query("plain copy, launch and copy back", kOnHost, [&] {
            keys_.upload(keys_.ordinary());
            gpu_.contains(keys_.device(), hits_.device);
            hits_.download(keys_.size());
          }))});
  }

  static Contender as_peer(Contender contender) {
    contender.role = Role::kPeer;
    return contender;
  }

  static Contender ceiling(const char* name, const Action& work) {
    return {.name = name, .role = Role::kCeiling, .run = and_finish(work)};
  }

  Contender pinned_copy() {
    return ceiling("pinned copy of the keys", [&] { keys_.upload(keys_.pinned()); });
  }

  void time(const std::string& name, const std::vector<Contender>& contenders) const {
    setting_.time(name, keys_.size(), contenders);
  }

  const Setting& setting_;
  unsigned multiprocessors_ = cuda::device_info().multiprocessors;
  KeyArrays keys_;
  Hits hits_;
  Filter cpu_;
  cuda::DeviceFilter gpu_;
  std::vector<Peer> peers_;
  cuda::DeviceArray<Line> bare_lines_;
  measure::Truth truth_;
  double expected_fill_ = 0;
};

}  // namespace

void time_numbers(const Setting& setting) { NumberCases(setting).run(); }

}  // namespace bloomline::bench
