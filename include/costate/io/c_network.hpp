#pragma once

#include <costate/io/c_file.hpp>
#include <costate/model/mlp.hpp>

// A network as C loops over constant tables. The loops have fixed lengths and no branches, so compilers vectorise them.

namespace costate::io {

/// sum[i] ← `function(sum[i])` for each of a layer's rows.
template <Real S, std::invocable<Symbol<S>> Function>
void each_row(CBlock& body, int rows, const Function& function) {
  CBlock loop("a");
  loop.statement("sum[i] = $;", {function(Symbol<S>(loop, "sum[i]")).term()});
  body.statement(fill("  for (int i = 0; i < $; ++i) {\n$    }", {std::to_string(rows), loop.text(6)}));
}

/// sum += W · signal, four columns at a time so that the sums seldom go through memory.
inline void multiply_in_c(CBlock& body, const Layer& layer, const std::string& table) {
  constexpr int group = 4;
  const auto add = [&](int first, int end, int count) {
    if (first == end) return;
    std::string terms;
    for (int k = 0; k < count; ++k) {
      terms += fill("$$[j + $][i] * signal[j + $]",
                    {k == 0 ? "" : "\n          + ", table, std::to_string(k), std::to_string(layer.input + k)});
    }
    body.statement(fill(
        "  for (int j = $; j < $; j += $) {\n      for (int i = 0; i < $; ++i) {\n        sum[i] += $;\n      }\n    }",
        {std::to_string(first), std::to_string(end), std::to_string(count), std::to_string(layer.rows), terms}));
  };
  const int whole = layer.columns / group * group;
  add(0, whole, group);
  add(whole, layer.columns, layer.columns - whole);
}

/// Adds the network to a file's control function, and returns its outputs.
template <Network Model, Real S = typename Model::Scalar>
[[nodiscard]] Vector<Symbol<S>, Model::outputs> network_in_c(CFile<S>& file, const Model& model,
                                                             const Vector<Symbol<S>, Model::inputs>& inputs) {
  using Act = typename Model::ActivationType;
  using T = Symbol<S>;
  CBlock& body = file.body;
  body.statement(fill("$ signal[$];", {c_type<S>, std::to_string(Model::signal_count)}));
  store(body, "signal", inputs, Model::input_offset);
  for (std::size_t index = 0; index < Model::layers.size(); ++index) {
    const Layer& layer = Model::layers[index];
    const std::string rows = std::to_string(layer.rows);
    const std::string table =
        file.table("layer" + std::to_string(index), model.layer(index).data(), layer.columns_with_bias(), layer.rows);
    const std::string bias = layer.bias ? fill("$[$][i]", {table, std::to_string(layer.columns)}) : "0";
    body.statement(
        fill("{\n    $ sum[$];\n    for (int i = 0; i < $; ++i) sum[i] = $;", {c_type<S>, rows, rows, bias}));
    multiply_in_c(body, layer, table);
    if (index + 1 < Model::layers.size()) {
      if constexpr (std::same_as<Act, Tanh>) {  // as on lanes, which is many times quicker than math.h
        constexpr S limit = costate::detail::tanh_limit<S>;
        each_row<S>(body, layer.rows, [&](const T& x) { return costate::min(x, limit); });
        each_row<S>(body, layer.rows, [&](const T& x) { return costate::max(x, -limit); });
        each_row<S>(body, layer.rows, [](const T& x) { return costate::detail::tanh_fraction(x); });
      } else {
        each_row<S>(body, layer.rows, [](const T& x) { return Act::value(x); });
      }
    }
    body.statement(
        fill("  for (int i = 0; i < $; ++i) signal[$ + i] = sum[i];\n  }", {rows, std::to_string(layer.output)}));
  }
  return symbols<S, Model::outputs>(body, "signal", Model::output_offset);
}

}  // namespace costate::io
