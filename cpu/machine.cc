#include "bloomline/machine.h"

#include <algorithm>
#include <cstdlib>

#include "bloomline/errors.h"
#include "bloomline/filter.h"
#include "bloomline/message.h"
#include "bloomline/simd.h"
#include "cpu/kernels.h"

namespace bloomline {
namespace {

// Whether the processor has all that Highway compiles a target for.
bool can_run([[maybe_unused]] std::string_view target) {
#ifdef __x86_64__
  __builtin_cpu_init();
  const bool sse4 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("pclmul") &&
                    __builtin_cpu_supports("aes");
  const bool avx2 = sse4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
                    __builtin_cpu_supports("fma");
  if (target == "sse4") return sse4;
  if (target == "avx2") return avx2;
  if (target == "avx512") {
    return avx2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd");
  }
#endif
  return true;
}

constinit std::atomic<size_t> chosen_number = 0;

void use(std::string_view target, const char* setting) {
  const std::vector offered = simd_targets();
  if (std::ranges::find(offered, target) == offered.end()) {
    std::string choices;
    for (const std::string_view name : offered)
      choices += message(choices.empty() ? "" : ", ", name);
    throw ArgumentError(
        message(setting, " is \"", target, "\", but this processor offers only ", choices));
  }
  chosen_number = std::find(cpu::kSimdTargets.begin(), cpu::kSimdTargets.end(), target) -
                  cpu::kSimdTargets.begin();
  const cpu::Kernels* kernels = cpu::compiled_kernels(chosen_number);
  cpu::test_and_add_one = kernels->test_and_add_one;
  cpu::contains_one = kernels->contains_one;
  cpu::chosen_kernels = kernels;
}

}  // namespace

constinit std::atomic<const cpu::Kernels*> cpu::chosen_kernels = nullptr;

// Both start as stubs, whose first call chooses a target and so replaces them.
constinit decltype(cpu::test_and_add_one) cpu::test_and_add_one{
    [](Line* lines, const Shape& shape, uint64_t hash) {
      return cpu::kernels().test_and_add_one(lines, shape, hash);
    }};
constinit decltype(cpu::contains_one) cpu::contains_one{
    [](const Line* lines, const Shape& shape, uint64_t hash) {
      return cpu::kernels().contains_one(lines, shape, hash);
    }};

const cpu::Kernels& cpu::choose_kernels() {
  const char* name = std::getenv("BLOOMLINE_SIMD");
  const bool forced = name != nullptr && *name != '\0';
  use(forced ? name : simd_targets().front(), "BLOOMLINE_SIMD");
  return *chosen_kernels;
}

size_t cpu::simd_target_number() {
  if (chosen_kernels == nullptr) choose_kernels();
  return chosen_number;
}

std::string_view version() { return BLOOMLINE_VERSION; }

std::vector<std::string_view> simd_targets() {
  std::vector<std::string_view> names;
  for (size_t number = 0; number < cpu::kSimdTargets.size(); ++number) {
    const char* name = cpu::kSimdTargets.at(number);
    if (can_run(name) && cpu::compiled_kernels(number) != nullptr) names.emplace_back(name);
  }
  return names;
}

std::string_view simd_target() { return cpu::kSimdTargets.at(cpu::simd_target_number()); }

void set_simd_target(std::string_view name) { use(name, "the SIMD target"); }

}  // namespace bloomline
