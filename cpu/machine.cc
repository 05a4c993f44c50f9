#include "bloomline/machine.h"

#include <cstdlib>

#include "bloomline/errors.h"
#include "bloomline/filter.h"
#include "common/message.h"
#include "cpu/kernels.h"

namespace bloomline {
namespace {

const cpu::Kernels& kernels_named(std::string_view name, const char* setting) {
  std::string choices;
  for (const cpu::Kernels* kernels : cpu::supported_kernels()) {
    if (kernels->target == name) return *kernels;
    choices += message(choices.empty() ? "" : ", ", kernels->target);
  }
  throw ArgumentError(
      message(setting, " is \"", name, "\", but this processor offers only ", choices));
}

void use(const cpu::Kernels& kernels) {
  cpu::test_and_add_one = kernels.test_and_add_one;
  cpu::contains_one = kernels.contains_one;
  cpu::chosen_kernels = &kernels;
}

}  // namespace

constinit std::atomic<const cpu::Kernels*> cpu::chosen_kernels = nullptr;

// Until the first call has chosen a target.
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
  use(forced ? kernels_named(name, "BLOOMLINE_SIMD") : *supported_kernels()[0]);
  return *chosen_kernels;
}

std::string_view version() { return BLOOMLINE_VERSION; }

std::vector<std::string_view> simd_targets() {
  std::vector<std::string_view> names;
  for (const cpu::Kernels* kernels : cpu::supported_kernels()) names.push_back(kernels->target);
  return names;
}

std::string_view simd_target() { return cpu::kernels().target; }

void set_simd_target(std::string_view name) { use(kernels_named(name, "the SIMD target")); }

}  // namespace bloomline
