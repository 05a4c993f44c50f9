#include "examples/cache_guard/cache.h"

#include <hiredis.h>
#include <sys/time.h>

#include <csignal>
#include <vector>

namespace examples {

Cache::Cache(uint16_t port) : port_(port), connection_(nullptr, redisFree) {
  std::signal(SIGPIPE, SIG_IGN);
}

std::optional<std::string> Cache::call(std::initializer_list<std::string_view> arguments) {
  if (!connection_ && !connect()) return std::nullopt;

  // Each argument goes with its length, so no byte of a key can be taken for a command.
  std::vector<const char*> starts;
  std::vector<size_t> sizes;
  for (const std::string_view argument : arguments) {
    starts.push_back(argument.data());
    sizes.push_back(argument.size());
  }
  ++calls_;
  const std::unique_ptr<redisReply, void (*)(void*)> reply(
      static_cast<redisReply*>(redisCommandArgv(connection_.get(), static_cast<int>(starts.size()),
                                                starts.data(), sizes.data())),
      freeReplyObject);
  if (!reply) disconnect();
  if (!reply || reply->type != REDIS_REPLY_STRING) return std::nullopt;
  return std::string(reply->str, reply->len);
}

bool Cache::connect() {
  constexpr timeval kTimeout{.tv_sec = 0,
                             .tv_usec = 200'000};  // The most that a hung server costs.
  if (Clock::now() < next_attempt_) return false;
  connection_.reset(redisConnectWithTimeout("127.0.0.1", port_, kTimeout));
  if (!connection_ || connection_->err != 0 ||
      redisSetTimeout(connection_.get(), kTimeout) != REDIS_OK) {
    disconnect();
  }
  return connection_ != nullptr;
}

void Cache::disconnect() {
  connection_.reset();
  next_attempt_ = Clock::now() + std::chrono::seconds(1);
}

}  // namespace examples
