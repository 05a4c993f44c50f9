// Bloomline's inline calls. As the peers are, this file is built for this processor.
#include <bloomline/inline_filter.h>

#include "bench/cpu/ours.h"

namespace bloomline::bench {
namespace {

class OursInline : public Ours<uint64_t> {
 public:
  OursInline(size_t capacity, double fpr) : Ours("Bloomline, inline loop", capacity, fpr) {}

  void add(std::span<const uint64_t> keys) override {
    InlineAdder<uint64_t> adder(filter);
    for (const uint64_t key : keys) adder.add(key);
  }
  void contains(std::span<const uint64_t> keys, std::span<uint8_t> hits) override {
    const InlineQuery<uint64_t> query(filter);
    auto* hit = reinterpret_cast<bool*>(hits.data());
    for (const uint64_t key : keys) *hit++ = query.contains(key);
  }
};

}  // namespace

void enter_inline(Subjects<uint64_t>& subjects, size_t capacity, double fpr) {
  subjects.push_back(std::make_unique<OursInline>(capacity, fpr));
}

}  // namespace bloomline::bench
