#include "tools/bench/overlap.hpp"

#include <cmath>
#include <iomanip>
#include <sstream>

#include "tools/bench/comparison.hpp"

namespace gpuio::bench {
namespace {

// Keeps the core busy, and makes no MPI call.
void compute_until(double end) {
  volatile double value = 2;
  while (now() < end) {
    for (int step = 0; step < 1000; ++step) value = std::sqrt(value + 1);
  }
}

class Overlap final : public Comparison {
 public:
  enum Way { kNonblocking, kBlocking, kWaitAtOnce, kSplit, kEndAtOnce };

  // The variants are the first few ways. `computation` is in units of the last blocking call.
  Overlap(const Stage& stage, Job job, std::string path, std::vector<Variant> variants,
          double computation)
      : Comparison(stage, std::move(job), std::move(path), std::move(variants)),
        computation_(computation) {}

  std::string description() const override {
    return Comparison::description() +
           ": the time inside a call and its wait, with computation between";
  }

  std::optional<double> run(std::size_t way, Direction direction) override {
    const double begun = now();
    if (way == kBlocking) {
      transfer(file(way), direction);
      blocking_ = now() - begun;
      return blocking_;
    }
    const bool split = way == kSplit || way == kEndAtOnce;
    MPI_Request request = split ? MPI_REQUEST_NULL : start(file(way), direction);
    if (split) file(way).begin(direction, job().offset(), data(), job().count, job().type());
    const double started = now();
    if (way == kNonblocking || way == kSplit) compute_until(started + computation_ * blocking_);
    const double computed = now();
    if (split) {
      file(way).end(direction, data());
    } else {
      wait_for(request);
    }
    return started - begun + now() - computed;
  }

  std::string note(const Result& result) override {
    const auto share = [&](Way way) {
      return 100 * result.measurements.at(way).median() / result.measurements[kBlocking].median();
    };
    std::ostringstream text;
    text << std::fixed << std::setprecision(2) << "inside MPI for " << share(kNonblocking)
         << "% of the blocking call's time; ";
    if (!job().view) return text.str() + Comparison::note(result);
    text << "split " << share(kSplit) << std::setprecision(0) << "%; with no computation "
         << share(kWaitAtOnce) << "% and " << share(kEndAtOnce) << '%';
    return text.str();
  }

 private:
  MPI_Request start(File& file, Direction direction) {
    return file.start(direction, job().offset(), data(), job().count, job().type());
  }

  void take_path(File& file, Direction direction) override { wait_for(start(file, direction)); }

  double computation_;
  double blocking_ = 0;
};

}  // namespace

std::unique_ptr<Experiment> independent_overlap(const Experiment::Stage& stage, Job job) {
  return std::make_unique<Overlap>(stage, std::move(job), "background",
                                   std::vector<Variant>{{"gpuio"}, {"blocking"}}, 3);
}

std::unique_ptr<Experiment> collective_overlap(const Experiment::Stage& stage, Job job) {
  return std::make_unique<Overlap>(
      stage, std::move(job), "",
      std::vector<Variant>{{"gpuio"}, {"blocking"}, {"wait-at-once"}, {"split"}, {"end-at-once"}},
      1.5);
}

}  // namespace gpuio::bench
