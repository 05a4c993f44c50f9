// Running a batch by a plan.
#pragma once

#include <cstddef>

#include "cpu/job.h"
#include "cpu/plan.h"

namespace bloomline::cpu {

/// The sizes of the arrays in one thread's `Buckets`.
struct BucketSizes {
  BucketSizes(const Job& job, const Plan& plan);

  [[nodiscard]] size_t bytes() const;

  size_t slice_count;
  size_t capacity;
  size_t entries;
  size_t notes;
};

/// Does the job and returns the number of yes answers. If the system refuses the plan's scratch
/// memory, the job is done without.
size_t run(const Job& job, const Plan& plan);

}  // namespace bloomline::cpu
