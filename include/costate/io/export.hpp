#pragma once

#include <costate/io/c_actor.hpp>
#include <costate/io/c_policy.hpp>
#include <costate/io/write_file.hpp>

// A controller as one file of C99, with no dependency but <math.h>.

namespace costate {

/// A network or linear policy, a regulator, or an actor of policy iteration.
template <class T>
concept Exportable =
    requires(const T& controller, const ExportOptions& options) { io::translate(controller, options); };

/// The text of the file. It computes in the controller's own precision, and includes the user's templated code.
template <Exportable T>
Result<std::string> c_source(const T& controller, const ExportOptions& options = {}) {
  const Index rows = options.check_states.rows();
  const Status status = first_failure({io::require_identifier(options.name),
                                       require(rows == T::states || options.check_states.cols() == 0,
                                               "the number of rows of check_states", rows, T::states),
                                       require(options.check_states.cols() <= 1000, "the number of check_states",
                                               options.check_states.cols(), "at most 1000")});
  if (!status) return status;
  return io::translate(controller, options);
}

/// Writes it. After a failure, an old file is still whole.
template <Exportable T>
Status export_c(const std::filesystem::path& path, const T& controller, const ExportOptions& options = {}) {
  const Result<std::string> source = c_source(controller, options);
  return source ? io::write_file(path, *source) : io::in_file(path, source.status());
}

}  // namespace costate
