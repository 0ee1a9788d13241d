#include "tools/bench/svg.hpp"

#include <algorithm>
#include <iomanip>
#include <set>
#include <sstream>

namespace gpuio::bench {
namespace {

constexpr double kWidth = 860;
constexpr double kMargin = 20;
constexpr double kLabelWidth = 165;
constexpr double kRatioWidth = 62;
constexpr double kValueWidth = 100;
constexpr double kLine = 18;
constexpr double kBar = 14;
constexpr double kRow = 44;
constexpr double kGibi = 1 << 30;

// The chart paints its own background, so it stays legible if the page's theme is not the system's.
constexpr const char* kStyle = R"(<style>
text{font:12px system-ui,-apple-system,"Segoe UI",Helvetica,Arial,sans-serif;fill:#1f2328}
.page{fill:#fff;stroke:#d1d9e0}.rule{fill:#d1d9e0}.gpuio{fill:#0969da}.rival{fill:#9aa4af}
.quiet{fill:#59636e}.strong{font-size:14px;font-weight:bold}.title{font-size:17px;font-weight:bold}
@media (prefers-color-scheme:dark){
text{fill:#f0f6fc}.page{fill:#0d1117;stroke:#3d444d}.rule{fill:#3d444d}.gpuio{fill:#4493f8}
.rival{fill:#656c76}.quiet{fill:#9198a1}}
</style>
)";

std::string escaped(const std::string& text) {
  std::string safe;
  for (const char letter : text) {
    if (letter == '&' || letter == '<' || letter == '>') {
      safe += "&#" + std::to_string(letter) + ';';
    } else {
      safe += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return safe;
}

std::string fixed(double value, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

std::string figure(double value) { return fixed(value, value < 0.1 ? 3 : value < 10 ? 2 : 1); }

std::string attribute(const char* name, double value) {
  return std::string(" ") + name + "=\"" + fixed(value, 1) + '"';
}

class Drawing {
 public:
  explicit Drawing(const Chart& chart) : chart_(chart) {
    for (const Chart::Row& row : chart.rows) {
      for (const auto& [direction, pair] : row.pairs) {
        directions_.insert(direction);
        fastest_ = std::max({fastest_, pair.gpuio, pair.rival});
      }
    }
    draw_heading();
    for (const Chart::Row& row : chart.rows) draw_row(row);
  }

  const std::string& body() const { return body_; }
  double height() const { return y_ + kMargin / 2; }

 private:
  void text(double x, double y, const char* style, const std::string& words) {
    body_ += "<text class=\"" + std::string(style) + '"' + attribute("x", x) + attribute("y", y) +
             '>' + escaped(words) + "</text>\n";
  }

  void box(double x, double y, double width, double height, const char* style) {
    body_ += "<rect class=\"" + std::string(style) + '"' + attribute("x", x) + attribute("y", y) +
             attribute("width", width) + attribute("height", height) + "/>\n";
  }

  double panel_width() const {
    return (kWidth - 2 * kMargin - kLabelWidth) / static_cast<double>(directions_.size());
  }

  double panel_start(Direction direction) const {
    return kMargin + kLabelWidth + (direction == *directions_.begin() ? 0 : panel_width());
  }

  std::string mark_of(std::size_t machine) const {
    return chart_.machines.size() == 1 ? "" : '[' + std::to_string(machine + 1) + "] ";
  }

  void draw_heading() {
    text(kMargin, y_ += kMargin + 14, "title",
         "MPI-IO on GPU buffers: gpuio and the best other method");
    y_ += 4;
    for (std::size_t i = 0; i < chart_.machines.size(); ++i) {
      text(kMargin, y_ += kLine, "plain", mark_of(i) + chart_.machines[i].hardware);
      text(kMargin, y_ += kLine, "quiet", chart_.machines[i].software);
    }
    y_ += 30;
    for (const Direction direction : directions_) {
      text(panel_start(direction), y_, "strong", direction == Direction::kWrite ? "Write" : "Read");
      text(panel_start(direction) + kRatioWidth, y_, "quiet", "median GiB/s; longer is faster");
    }
    y_ += 8;
  }

  void draw_bar(double x, double y, double speed, const char* style, const std::string& method) {
    const double length = (panel_width() - kRatioWidth - kValueWidth) * (speed / fastest_);
    box(x, y, std::max(length, 1.0), kBar, style);
    text(x + length + 5, y + kBar - 3, "quiet", figure(speed / kGibi) + ' ' + method);
  }

  void draw_row(const Chart::Row& row) {
    box(kMargin, y_, kWidth - 2 * kMargin, 1, "rule");
    text(kMargin, y_ + 19, "strong", row.workload);
    text(kMargin, y_ + 35, "quiet", mark_of(row.machine) + row.size);
    for (const auto& [direction, pair] : row.pairs) {
      const double x = panel_start(direction);
      text(x, y_ + 27, "strong", figure(pair.gpuio / pair.rival) + "\u00d7");
      draw_bar(x + kRatioWidth, y_ + 7, pair.gpuio, "gpuio", "gpuio");
      draw_bar(x + kRatioWidth, y_ + 9 + kBar, pair.rival, "rival", pair.rival_name);
    }
    y_ += kRow;
  }

  const Chart& chart_;
  std::set<Direction> directions_;
  double fastest_ = 0;
  double y_ = 0;
  std::string body_;
};

}  // namespace

std::string to_svg(const Chart& chart) {
  if (chart.rows.empty()) {
    throw std::runtime_error(
        "nothing to chart: no chosen result compares gpuio with another method");
  }
  const Drawing drawing(chart);
  return R"(<svg xmlns="http://www.w3.org/2000/svg" role="img")" + attribute("width", kWidth) +
         attribute("height", drawing.height()) + " viewBox=\"0 0 " + fixed(kWidth, 1) + ' ' +
         fixed(drawing.height(), 1) + "\">\n<title>gpuio-bench on " +
         escaped(chart.machines.front().hardware) + "</title>\n" + kStyle +
         R"(<rect class="page" x="0.5" y="0.5" rx="6")" + attribute("width", kWidth - 1) +
         attribute("height", drawing.height() - 1) + "/>\n" + drawing.body() + "</svg>\n";
}

}  // namespace gpuio::bench
