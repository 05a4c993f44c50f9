// A connection to Redis that treats every failure as a cache miss.
#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct redisContext;

namespace examples {

/// For one thread. After a failure it leaves Redis alone for a second, then connects again.
class Cache {
 public:
  /// For a server on this port of 127.0.0.1. Makes the process ignore SIGPIPE, as hiredis needs.
  explicit Cache(uint16_t port);

  std::optional<std::string> get(std::string_view key) { return call({"GET", key}); }
  /// The entry expires after a minute.
  void set(std::string_view key, std::string_view value) { call({"SET", key, value, "EX", "60"}); }

  /// The number of commands sent.
  [[nodiscard]] uint64_t calls() const { return calls_; }

 private:
  using Clock = std::chrono::steady_clock;

  std::optional<std::string> call(std::initializer_list<std::string_view> arguments);
  bool connect();
  void disconnect();

  uint16_t port_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> connection_;
  Clock::time_point next_attempt_{};
  uint64_t calls_ = 0;
};

}  // namespace examples
