#include "tools/bench/fast_paths.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <stdexcept>

#include "tools/bench/comparison.hpp"
#include "tools/bench/fio.hpp"
#include "tools/bench/overlap.hpp"

namespace gpuio::bench {
namespace {

// 512 MiB at full scale, and always whole requests of fio's.
Job large_job(double scale, const std::string& description) {
  constexpr std::size_t kUnit = std::size_t{4} << 20;
  Job job = doubles(std::max(1LL, std::llround(128 * scale)) * kUnit / sizeof(double));
  job.description = description;
  return job;
}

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
  return independent_overlap(stage, large_job(stage.scale, "contiguous"));
}

std::unique_ptr<Experiment> kernel_experiment(const Experiment::Stage& stage, Job job) {
  return std::make_unique<Comparison>(stage, std::move(job), "kernel",
                                      std::vector<Variant>{{"gpuio", {{"gpuio_kernel", "true"}}},
                                                           {"off", {{"gpuio_kernel", "false"}}},
                                                           {"auto", {{"gpuio_kernel", "auto"}}}});
}

}  // namespace gpuio::bench
