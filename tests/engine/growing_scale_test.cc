// Takes 1.5 GB of memory.
#include "tests/engine/growing_sweep.h"

namespace bloomline::test {
namespace {

TEST(Scale, AGrowingFilterKeepsItsPromisesUpTo300MillionKeys) { sweep_sizes(0.01, 300'000'000); }

}  // namespace
}  // namespace bloomline::test
