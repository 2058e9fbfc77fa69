#pragma once

#include <costate/hinf/online.hpp>
#include <costate/io/model_fields.hpp>

// The fields of an online trainer's checkpoint.

namespace costate::io {

inline void describe_options(const Archive& file, hinf::Options& options) {
  if (const Archive rate = file["rate"]; rate.present(options.rate.has_value())) {
    rate.value(options.rate.emplace(options.rate.value_or(0)));
  } else {
    options.rate.reset();
  }
  file["guard"].value(options.guard);
  file["cap"].value(options.cap);
  file["forgetting"].value(options.forgetting);
  file["memory"].value(options.memory);
  file["capacity"].value(options.capacity);
  file["solver"].choice(options.solver, {"damped_newton", "fixed_point"});
  file["max_iterations"].value(options.max_iterations);
  file.require(options.validate());
}

template <hinf::Rule R>
void describe_checkpoint(const Archive& file, const hinf::Online<R>& trainer, hinf::Checkpoint& saved) {
  file["kind"].fixed("hinf_trainer");
  file["rule"].fixed(saved.rule);
  describe_shape(file["model"], trainer.model());
  describe_options(file["options"], saved.options);
  file["samples"].value(saved.samples);
  file["peak"].value(saved.peak);
  file["weights"].vector(saved.weights);
  file["initial_weights"].vector(saved.initial_weights);
  file["matrix"].resizable(saved.matrix);
  file["vector"].resizable(saved.vector);
}

}  // namespace costate::io
