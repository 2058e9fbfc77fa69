#pragma once

#include <algorithm>

#include <costate/core/types.hpp>

#ifdef _OPENMP
#include <mutex>
#include <omp.h>
#endif

namespace costate {

/// Whether several threads may call an object at once. It opts out with `static constexpr bool thread_safe = false`.
template <Object T>
inline constexpr bool thread_safe = !requires { requires !T::thread_safe; };

/// How many threads a request gives: 0 asks for all, and a build without OpenMP has one.
[[nodiscard]] inline int available_threads([[maybe_unused]] int requested = 0) {
#ifdef _OPENMP
  return requested > 0 ? requested : omp_get_max_threads();
#else
  return 1;
#endif
}

namespace detail {

[[nodiscard]] inline int thread_number() {
#ifdef _OPENMP
  return omp_get_thread_num();
#else
  return 0;
#endif
}

/// While its result lives, other threads wait here. One thread may hold it several times over.
[[nodiscard]] inline auto take_turn() {
#ifdef _OPENMP
  static std::recursive_mutex turn;
  return std::scoped_lock(turn);
#else
  return nullptr;
#endif
}

}  // namespace detail

/// Calls `work(task, thread)` for every task below `tasks`, in any order. `thread` is below `threads`.
template <std::invocable<Index, int> Work>
void parallel_for(Index tasks, int threads, const Work& work) {
  if (threads == 1 || tasks <= 1) {
    for (Index task = 0; task < tasks; ++task) work(task, 0);
    return;
  }
#ifdef _OPENMP
#pragma omp parallel for num_threads(threads) schedule(dynamic)
#endif
  for (Index task = 0; task < tasks; ++task) work(task, detail::thread_number());
}

/// As `parallel_for`, but follows each task with `merge(task, thread)`, one at a time and in task order.
/// Sums made in `merge` therefore round in the same way on any number of threads.
template <std::invocable<Index, int> Work, std::invocable<Index, int> Merge>
void parallel_reduce(Index tasks, int threads, const Work& work, const Merge& merge) {
  if (threads == 1 || tasks <= 1) {
    for (Index task = 0; task < tasks; ++task) {
      work(task, 0);
      merge(task, 0);
    }
    return;
  }
#ifdef _OPENMP
#pragma omp parallel for num_threads(threads) schedule(static, 1) ordered
#endif
  for (Index task = 0; task < tasks; ++task) {
    work(task, detail::thread_number());
#ifdef _OPENMP
#pragma omp ordered
#endif
    merge(task, detail::thread_number());
  }
}

}  // namespace costate
