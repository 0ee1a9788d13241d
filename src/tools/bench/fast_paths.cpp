#include "tools/bench/fast_paths.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <deque>
#include <filesystem>
#include <stdexcept>

#include "tools/bench/fio.hpp"
#include "tools/bench/statistics.hpp"
#include "tools/bench/verify.hpp"

namespace gpuio::bench {
namespace {

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// 512 MiB at full scale, and always whole requests of fio's.
Job large_job(double scale, const std::string& description) {
  constexpr std::size_t kUnit = std::size_t{4} << 20;
  Job job = doubles(std::max(1LL, std::llround(128 * scale)) * kUnit / sizeof(double));
  job.description = description;
  return job;
}

struct Variant {
  std::string method;
  Hints hints;  // These override the user's.
};

// One independent call on device memory, through a handle on the file for each variant.
class Comparison : public Experiment {
 public:
  // `path` is the one that the first variant is meant to take.
  Comparison(const Stage& stage, Job job, std::string path, std::vector<Variant> variants)
      : job_(std::move(job)),
        scratch_(std::filesystem::path(stage.path).parent_path(), job_.bytes * world_size()),
        gpu_(stage.gpu),
        buffer_(&stage.gpu, job_.extent),
        path_(std::move(path)),
        variants_(std::move(variants)) {
    for (Variant& variant : variants_) {
      variant.hints.insert(variant.hints.begin(), stage.hints.begin(), stage.hints.end());
      files_.emplace_back(Route::kOrdinary, scratch_.path(), variant.hints);
    }
  }

  std::string description() const override { return job_.description; }
  std::size_t bytes() const override { return job_.bytes; }

  std::vector<std::string> methods() const override {
    std::vector<std::string> names;
    names.reserve(variants_.size());
    for (const Variant& variant : variants_) names.push_back(variant.method);
    return names;
  }

  std::optional<double> run(std::size_t method, Direction direction) override {
    transfer(file(method), direction);
    return std::nullopt;
  }

  std::size_t verify(Direction direction, const std::function<void()>& run) override {
    return bench::verify(job_, direction, buffer_, scratch_, run);
  }

  std::string note(const Result& result) override {
    return report_on_path(path_, scratch_.path(), variants_.front().hints,
                          [&](File& file) { take_path(file, result.direction); });
  }

 protected:
  File& file(std::size_t method) { return files_.at(method); }
  const ScratchFile& scratch() const { return scratch_; }

  void transfer(File& file, Direction direction) {
    file.transfer(direction, job_.region_start(), buffer_.data(), job_.count, job_.type());
    gpu_.synchronize();
  }

  MPI_Request start(File& file, Direction direction) {
    return file.start(direction, job_.region_start(), buffer_.data(), job_.count, job_.type());
  }

 private:
  virtual void take_path(File& file, Direction direction) { transfer(file, direction); }

  Job job_;
  ScratchFile scratch_;
  tools::AppGpu& gpu_;
  Buffer buffer_;
  std::string path_;
  std::vector<Variant> variants_;
  std::deque<File> files_;
};

// Every run starts with none of the file in the page cache, and a write ends on the disk.
class ToDisk final : public Comparison {
 public:
  enum class Target { kOverwritten, kEmptied };

  ToDisk(const Stage& stage, Target target, const std::string& path, std::vector<Variant> variants)
      : Comparison(stage,
                   large_job(stage.scale, std::string("uncached reads, and synced writes ") +
                                              (target == Target::kEmptied ? "to an empty file"
                                                                          : "over old data")),
                   path, std::move(variants)),
        target_(target),
        fio_(Comparison::methods().size()),
        has_fio_(node_count() == 1 && run_fio(scratch().path(), Direction::kWrite, bytes())) {}

  std::vector<std::string> methods() const override {
    std::vector<std::string> names = Comparison::methods();
    if (has_fio_) names.emplace_back("fio");
    return names;
  }

  bool moves_the_data(std::size_t method) const override { return method != fio_; }

  std::optional<double> run(std::size_t method, Direction direction) override {
    const bool writing = direction == Direction::kWrite;
    if (writing && target_ == Target::kEmptied && world_rank() == 0) {
      std::filesystem::resize_file(scratch().path(), 0);
    }
    scratch().evict();
    MPI_Barrier(MPI_COMM_WORLD);
    if (method == fio_) {
      if (const auto seconds = run_fio(scratch().path(), direction, bytes())) return seconds;
      throw std::runtime_error("fio failed");
    }
    const double start = now();
    transfer(file(method), direction);
    if (writing) file(method).sync();
    return now() - start;
  }

  std::string note(const Result& result) override {
    return Comparison::note(result) +
           (has_fio_ ? "" : "; no fio: it needs one node, direct I/O and to be on PATH");
  }

 private:
  Target target_;
  std::size_t fio_;  // The index of that method.
  bool has_fio_;
};

class Overlap final : public Comparison {
 public:
  explicit Overlap(const Stage& stage)
      : Comparison(stage,
                   large_job(stage.scale,
                             "the time inside a nonblocking call and its wait, with "
                             "computation between"),
                   "background", {{"gpuio", {}}, {"blocking", {}}}) {}

  std::optional<double> run(std::size_t method, Direction direction) override {
    const double begun = now();
    if (method == kBlocking) {
      transfer(file(method), direction);
      blocking_ = now() - begun;
      return blocking_;
    }
    MPI_Request request = start(file(method), direction);
    const double started = now();
    compute_until(started + kComputation * blocking_);
    const double computed = now();
    wait_for(request);
    return started - begun + now() - computed;
  }

  std::string note(const Result& result) override {
    std::array<char, 100> text{};
    std::snprintf(text.data(), text.size(), "inside MPI for %.2f%% of the blocking call's time; ",
                  100 / result.gpuio_speedup(result.measurements.at(kBlocking)));
    return text.data() + Comparison::note(result);
  }

 private:
  static constexpr std::size_t kBlocking = 1;
  static constexpr double kComputation = 3;  // Times the last blocking call.

  // Keeps the core busy, and makes no MPI call.
  static void compute_until(double end) {
    volatile double value = 2;
    while (now() < end) {
      for (int step = 0; step < 1000; ++step) value = std::sqrt(value + 1);
    }
  }

  void take_path(File& file, Direction direction) override { wait_for(start(file, direction)); }

  double blocking_ = 0;
};

Hints paths(const char* direct, const char* cufile) {
  return {{"gpuio_direct", direct}, {"gpuio_cufile", cufile}};
}

std::unique_ptr<Experiment> direct(const Experiment::Stage& stage, ToDisk::Target target) {
  return std::make_unique<ToDisk>(stage, target, "direct",
                                  std::vector<Variant>{{"gpuio", paths("true", "false")},
                                                       {"buffered", paths("false", "false")}});
}

}  // namespace

std::unique_ptr<Experiment> direct_experiment(const Experiment::Stage& stage) {
  return direct(stage, ToDisk::Target::kOverwritten);
}

std::unique_ptr<Experiment> direct_new_file_experiment(const Experiment::Stage& stage) {
  return direct(stage, ToDisk::Target::kEmptied);
}

std::unique_ptr<Experiment> cufile_experiment(const Experiment::Stage& stage) {
  return std::make_unique<ToDisk>(stage, ToDisk::Target::kOverwritten, "cufile",
                                  std::vector<Variant>{{"gpuio", paths("false", "true")},
                                                       {"buffered", paths("false", "false")},
                                                       {"direct", paths("true", "false")}});
}

std::unique_ptr<Experiment> overlap_experiment(const Experiment::Stage& stage) {
  return std::make_unique<Overlap>(stage);
}

std::unique_ptr<Experiment> kernel_experiment(const Experiment::Stage& stage, Job job) {
  return std::make_unique<Comparison>(stage, std::move(job), "kernel",
                                      std::vector<Variant>{{"gpuio", {{"gpuio_kernel", "true"}}},
                                                           {"off", {{"gpuio_kernel", "false"}}},
                                                           {"auto", {{"gpuio_kernel", "auto"}}}});
}

}  // namespace gpuio::bench
