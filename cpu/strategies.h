// Running a batch by a plan.
#pragma once

#include <cstddef>

#include "cpu/job.h"
#include "cpu/kernels.h"
#include "cpu/plan.h"

namespace bloomline::cpu {

/// The sizes of the arrays in one thread's `Buckets`.
struct BucketSizes {
  BucketSizes(const Job& job, const Plan& plan);

  [[nodiscard]] size_t bytes() const;

  size_t slice_count;
  size_t capacity;
  size_t entries;
  size_t slice_numbers;
};

/// Does the job and returns the number of yes answers. If the system refuses the plan's scratch
/// memory, the job is done without.
size_t run(const Job& job, const Plan& plan);

/// The same, by the fastest plan for at most `thread_limit` threads (0 for all).
size_t plan_and_run(const Job& job, unsigned thread_limit);

/// The same, without the cost of planning for a few keys.
inline size_t run(const Job& job, unsigned thread_limit) {
  return job.keys->size() <= kFewKeys ? kernels().probe_few(job) : plan_and_run(job, thread_limit);
}

}  // namespace bloomline::cpu
