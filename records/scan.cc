#include "bloomline/records/scan.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <limits>
#include <mutex>
#include <system_error>
#include <thread>

#include "records/reader.h"

namespace bloomline::records {
namespace {

// Lets the blocks through one at a time, in the order of their tickets.
class alignas(64) Turnstile {
 public:
  void enter(uint32_t ticket) const {
    // Most waits are shorter than it takes to sleep and be woken.
    constexpr auto kSpin = std::chrono::microseconds(200);
    const auto start = std::chrono::steady_clock::now();
    for (uint32_t now = 0; (now = serving_.load()) != ticket;) {
      if (std::chrono::steady_clock::now() - start < kSpin) {
        std::this_thread::yield();
      } else {
        serving_.wait(now);
      }
    }
  }

  [[nodiscard]] bool would_wait(uint32_t ticket) const { return serving_ != ticket; }

  void leave() {
    ++serving_;
    serving_.notify_all();
  }

 private:
  std::atomic<uint32_t> serving_ = 0;  // The width of a futex. It may wrap.
};

// The time that all threads have spent on one kind of work.
class Timer {
 public:
  void add(const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    ticks_ += (std::chrono::steady_clock::now() - start).count();
  }

  [[nodiscard]] int64_t total() const { return ticks_; }

 private:
  std::atomic<int64_t> ticks_ = 0;
};

uint64_t digest_of(const Block& block) {
  uint64_t digest = 0;
  uint64_t weight = 2 * block.first_number + 1;
  for (const uint64_t hash : block.hashes) {
    digest += hash * weight;
    weight += 2;
  }
  return digest;
}

class Scan {
 public:
  Scan(const Input& input, const Pass& pass, const std::vector<Step>& steps)
      : input_(input),
        pass_(pass),
        steps_(steps),
        stage_(input.observer(), pass.label, input.size()),
        reader_(input, stage_, stop_.get_token()),
        turnstiles_(steps.size()) {}

  ScanResult run() {
    {
      std::vector<std::jthread> helpers;
      Block block;
      // A small input is done before a thread would have started.
      constexpr int kBlocksAlone = 4;
      for (int done = 1; process_next(block); ++done) {
        if (done == kBlocksAlone) break;
      }
      start_helpers(helpers);
      while (process_next(block)) {
      }
    }
    if (failure_) std::rethrow_exception(failure_);
    reader_.finish();
    return {digest_};
  }

 private:
  void start_helpers(std::vector<std::jthread>& helpers) try {
    while (!ended_ && helpers.size() + 1 < input_.limits().threads) {
      helpers.emplace_back([this] {
        for (Block block; process_next(block);) {
        }
      });
    }
  } catch (const std::system_error&) {
    // With fewer threads it only takes longer.
  }

  // Returns false if there is no further block.
  bool process_next(Block& block) {
    work_ahead();  // Before taking a ticket, which other threads would wait for.
    const uint64_t ticket = next_ticket_++;
    reading_.enter(ticket);
    bool was_read = false;
    if (!ended_)
      reading_time_.add([&] { attempt(ticket, [&] { was_read = reader_.read(block); }); });
    if (!was_read) {
      ended_ = true;
      reading_.leave();
      return false;
    }
    // Nothing more is read until a long record is processed, so that memory holds only one.
    const bool is_long = block.buffer.size() > 2 * input_.limits().block_bytes + Block::kPadding;
    if (!is_long) reading_.leave();

    steps_time_.add([&] { take_steps(ticket, block); });

    if (is_long) {
      block = Block();
      reading_.leave();
    }
    return true;
  }

  // Decompresses later files while this thread would only wait to read. That text goes through main
  // memory, so it pays only while reading is the bottleneck.
  void work_ahead() {
    while (reading_.would_wait(next_ticket_) &&
           reading_time_.total() * (input_.limits().threads - 1) > steps_time_.total()) {
      if (!reader_.work_ahead()) return;
    }
  }

  // Even after a failure a block passes every turnstile, so no thread is left waiting.
  void take_steps(uint64_t ticket, Block& block) {
    attempt(ticket, [&] {
      reader_.parse(block, pass_.seed);
      if (input_.is_repeatable()) digest_ += digest_of(block);
    });
    for (size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      if (step.is_ordered) turnstiles_[i].enter(ticket);
      if (!block.skipped) attempt(ticket, [&] { step.run(block); });
      if (step.is_ordered) turnstiles_[i].leave();
    }
  }

  // Does the work unless this block or an earlier one has failed.
  template <class Work>
  void attempt(uint64_t ticket, const Work& work) {
    if (ticket >= first_failed_) return;
    try {
      work();
    } catch (...) {
      const std::lock_guard lock(failure_mutex_);
      if (ticket < first_failed_) {
        first_failed_ = ticket;
        failure_ = std::current_exception();
      }
      stop_.request_stop();
    }
  }

  const Input& input_;
  const Pass& pass_;
  const std::vector<Step>& steps_;
  Stage stage_;
  std::stop_source stop_;
  Reader reader_;

  std::atomic<uint64_t> next_ticket_ = 0;
  Turnstile reading_;
  std::vector<Turnstile> turnstiles_;  // One for each step.
  Timer reading_time_;
  Timer steps_time_;
  std::atomic<bool> ended_ = false;
  std::atomic<uint64_t> digest_ = 0;

  std::mutex failure_mutex_;
  std::atomic<uint64_t> first_failed_ = std::numeric_limits<uint64_t>::max();
  std::exception_ptr failure_;
};

}  // namespace

ScanResult scan(const Input& input, const Pass& pass, const std::vector<Step>& steps) {
  return Scan(input, pass, steps).run();
}

}  // namespace bloomline::records
