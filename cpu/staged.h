// Queries of a filter with several cache lines for each key, one line at a time. These stages have
// nothing to do with those of a growing filter.
#pragma once

#include <cstddef>

#include "cpu/job.h"

namespace bloomline::cpu {

/// Estimates the share of a job's keys that are present, from a sample of the whole batch. For a
/// job that stages cannot speed up, it takes no sample and returns 1.
double sample_hit_rate(const Job& job);

/// `Kernels::probe_keys` for a query, where a key's later cache lines are read only if its earlier
/// ones had its bits. An absent key then costs one cache miss, however low the error rate is.
size_t probe_in_stages(const Job& job, Range keys, unsigned lookahead);

}  // namespace bloomline::cpu
