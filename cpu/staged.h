// Queries of a filter with several lines for each key, one line at a time.
#pragma once

#include <cstddef>

#include "cpu/job.h"

namespace bloomline::cpu {

/// The share of a job's keys that are present, as a sample from all over the batch tells. It is 1,
/// without a look, for a job that stages cannot speed up.
double sample_hit_rate(const Job& job);

/// `Kernels::probe_keys` for a query, where a key's later lines are read only if its earlier ones
/// had its bits. An absent key then costs one miss of the caches, however low the error rate is.
size_t probe_in_stages(const Job& job, Range keys, unsigned lookahead);

}  // namespace bloomline::cpu
