#pragma once

#include <cstdio>
#include <deque>
#include <iostream>
#include <sstream>
#include <string>
#include <string_view>

#include <Eigen/Core>

// Figures for the examples, drawn by gnuplot.

namespace plot {

/// A gnuplot string literal. In single quotes nothing is special but the quote itself and the end of the line.
inline std::string quoted(std::string_view text) {
  std::string literal = "'";
  for (const char letter : text) literal += letter == '\'' ? "''" : std::string(1, letter == '\n' ? ' ' : letter);
  return literal + "'";
}

class Panel {
 public:
  Panel(std::string_view title, std::string_view x_label, std::string_view y_label)
      : settings_("reset\nset grid\nset title " + quoted(title) + "\nset xlabel " + quoted(x_label) + "\nset ylabel " +
                  quoted(y_label) + "\n") {}

  /// Any gnuplot setting, such as "logscale y".
  Panel& set(const std::string& setting) {
    settings_ += "set " + setting + "\n";
    return *this;
  }

  /// Draws y against x, as far as both go. Each is an Eigen or standard vector. An empty label stays out of the key.
  template <class X, class Y>
    requires requires(const X& x, const Y& y) { x[0] + y[0]; }
  Panel& line(const X& x, const Y& y, std::string_view label = "", const std::string& style = "lines lw 2") {
    curves_ += (curves_.empty() ? "plot" : ",") + (" '-' with " + style + " title ") + quoted(label);
    for (unsigned i = 0; i < std::min<long>(std::ssize(x), std::ssize(y)); ++i) data_ << x[i] << ' ' << y[i] << '\n';
    data_ << "e\n";
    return *this;
  }

  [[nodiscard]] std::string script() const { return settings_ + curves_ + "\n" + data_.str(); }

 private:
  std::string settings_, curves_;
  std::ostringstream data_;
};

/// Panels in a grid.
class Figure {
 public:
  explicit Figure(int columns = 1) : columns_(columns) {}

  Panel& panel(std::string_view title, std::string_view x_label, std::string_view y_label) {
    return panels_.emplace_back(title, x_label, y_label);
  }

  /// Writes a PNG file, and says whether gnuplot could.
  [[nodiscard]] bool save(const std::string& path) const {
    const int rows = (static_cast<int>(panels_.size()) + columns_ - 1) / columns_;
    std::ostringstream script;
    script << "set terminal pngcairo noenhanced font ',10' size " << 480 * columns_ << ',' << 340 * rows
           << "\nset output " << quoted("./" + path) << "\nset multiplot layout " << rows << ',' << columns_ << '\n';
    for (const Panel& each : panels_) script << each.script();
    std::FILE* gnuplot = popen("gnuplot || { cat >/dev/null; false; }", "w");  // drained, so a failure is no SIGPIPE
    const bool drawn = gnuplot != nullptr && std::fputs(script.str().c_str(), gnuplot) >= 0 && pclose(gnuplot) == 0;
    std::cout << (drawn ? "Drew " : "gnuplot could not draw ") << path << '\n';
    return drawn;
  }

 private:
  int columns_;
  std::deque<Panel> panels_;
};

/// 0, period, 2 period, ... for `count` samples.
inline Eigen::VectorXd times(Eigen::Index count, double period = 1) {
  return Eigen::VectorXd::LinSpaced(count, 0, static_cast<double>(count - 1) * period);
}

}  // namespace plot
