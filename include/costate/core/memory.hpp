#pragma once

#include <costate/core/result.hpp>

namespace costate {

/// No job may ask for more working memory than this.
inline constexpr double max_workspace_bytes = 8.0 * (1U << 30U);

/// Refuses a job that would pass `max_workspace_bytes`, and says what it would need.
template <MessagePart... What>
Status require_memory(double bytes, const What&... what) {
  if (bytes <= max_workspace_bytes) return {};
  return Status(Code::limit_exceeded, what..., " would need ", bytes / (1U << 30U), " GiB, and the limit is ",
                max_workspace_bytes / (1U << 30U), " GiB");
}

}  // namespace costate
