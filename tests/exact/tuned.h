// Settings under which a few thousand keys take the paths that millions do.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "exact/tuning.h"

namespace bloomline::test {

/// Changes the tuning for as long as it lives.
class Tuned {
 public:
  explicit Tuned(const exact::Tuning& tuning) : before_(std::exchange(exact::tuning(), tuning)) {}
  Tuned(const Tuned&) = delete;
  Tuned& operator=(const Tuned&) = delete;
  ~Tuned() { exact::tuning() = before_; }

 private:
  exact::Tuning before_;
};

/// Many blocks, rounds, slices and threads, and a filter in front wherever one could pay.
inline exact::Tuning in_miniature() {
  return {.block_rows = 128,
          .bucket_keys = 8,
          .round_rows = 1024,
          .least_rows_to_narrow = 1,
          .slowness = 300,
          .caches = Caches{1024, 1024},
          .seed = 1};
}

inline std::vector<std::pair<std::string, exact::Tuning>> tunings() {
  exact::Tuning colliding = in_miniature();
  colliding.string_hash_bits = uint64_t{0xf1} << 56;
  return {{"as shipped", {.seed = 2}}, {"in miniature", in_miniature()}, {"colliding", colliding}};
}

}  // namespace bloomline::test
