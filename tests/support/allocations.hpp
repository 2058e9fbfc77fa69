#pragma once

#include <Eigen/Core>

/// Calls of `operator new` so far, on all threads.
long allocation_count();

/// How often `work` calls `operator new`. Eigen calls malloc itself, so it is told to abort if it does.
long allocations_in(const auto& work) {
  const long before = allocation_count();
  Eigen::internal::set_is_malloc_allowed(false);
  work();
  Eigen::internal::set_is_malloc_allowed(true);
  return allocation_count() - before;
}

/// Bytes asked of `operator new` so far, on all threads.
long allocated_bytes();
