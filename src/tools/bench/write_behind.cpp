#include "tools/bench/write_behind.hpp"

#include <iomanip>
#include <sstream>

#include "tools/bench/comparison.hpp"

namespace gpuio::bench {
namespace {

// In whole MiB, as a user would give it.
Hints budget(const char* key, const Job& job) {
  return {{key, std::to_string(((job.file_bytes() - 1) >> 20) + 1) + 'M'}};
}

class Stall final : public Comparison {
 public:
  enum Way { kWriteBehind, kSnapshot, kBlocking, kCopy, kDeviceCopy };

  Stall(const Stage& stage, Job job, std::vector<Variant> variants)
      : Comparison(stage, std::move(job), "", std::move(variants)),
        pinned_(gpu().allocate_pinned(bytes())),
        on_device_(gpu().allocate_device(bytes())) {}

  std::string description() const override {
    return Comparison::description() + ": the time inside a blocking write";
  }

  bool moves_the_data(std::size_t way) const override { return way < kCopy; }

  std::optional<double> run(std::size_t way, Direction direction) override {
    const double start = now();
    if (way == kCopy) {
      gpu().copy(tools::Copy::kToHost, pinned_.get(), data(), bytes());
    } else if (way == kDeviceCopy) {
      gpu().copy_on_device(on_device_.get(), data(), bytes());
      gpu().synchronize();
    } else {
      transfer(file(way), direction);
    }
    const double stall = now() - start;
    if (moves_the_data(way)) file(way).sync();
    return stall;
  }

  std::string note(const Result& result) override {
    const auto time = [&](Way way) { return result.measurements.at(way).median(); };
    std::ostringstream text;
    text << std::fixed << std::setprecision(2) << "the stall is "
         << time(kWriteBehind) / time(kCopy) << " x one copy to pinned memory; with a snapshot, "
         << time(kSnapshot) / time(kDeviceCopy) << " x one copy on the device";
    return text.str();
  }

 private:
  tools::Memory pinned_;
  tools::Memory on_device_;
};

class Merging final : public Comparison {
 public:
  Merging(const Stage& stage, Job job, std::vector<Variant> variants)
      : Comparison(stage, std::move(job), "", std::move(variants)),
        pinned_(gpu().allocate_pinned(this->job().bytes)) {}

  std::string description() const override {
    return Comparison::description() + ", with the open and the close";
  }

  std::optional<double> run(std::size_t method, Direction direction) override {
    File file(method == 0 ? Route::kOrdinary : Route::kMpiOwn, scratch().path(), hints(method));
    if (method == 0) {
      transfer(file, direction);
      return std::nullopt;
    }
    for (std::size_t done = 0; done < bytes(); done += job().bytes) {
      gpu().copy(tools::Copy::kToHost, pinned_.get(), data() + done, job().bytes);
      file.transfer(direction, job().offset() + done, pinned_.get(), job().count, job().type());
    }
    return std::nullopt;
  }

 private:
  tools::Memory pinned_;
};

}  // namespace

std::unique_ptr<Experiment> stall_experiment(const Experiment::Stage& stage, Job job) {
  std::vector<Variant> variants{{"gpuio", budget("gpuio_write_behind", job)},
                                {"snapshot", budget("gpuio_snapshot", job)},
                                {"blocking"},
                                {"copy"},
                                {"device-copy"}};
  return std::make_unique<Stall>(stage, std::move(job), std::move(variants));
}

std::unique_ptr<Experiment> merging_experiment(const Experiment::Stage& stage, Job job) {
  std::vector<Variant> variants{{"gpuio", budget("gpuio_write_behind", job)}, {"pinned"}};
  return std::make_unique<Merging>(stage, std::move(job), std::move(variants));
}

}  // namespace gpuio::bench
