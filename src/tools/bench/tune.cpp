#include "tools/bench/tune.hpp"

#include <algorithm>
#include <cstdio>
#include <deque>

#include "tools/bench/machine.hpp"
#include "tools/bench/progress.hpp"
#include "tools/bench/verify.hpp"

namespace gpuio::bench {
namespace {

// A trial grows until it takes this long, and the search ends by this time, which leaves enough of
// two minutes for the last comparison.
constexpr double kTrialSeconds = 0.8;
constexpr double kSearchSeconds = 75;
// A smaller gain may be noise, and is not worth a line that outlives today's defaults.
constexpr double kLeastGain = 1.05;

struct Knob {
  const char* key;
  std::vector<const char*> values;
};

// Sizes are plain numbers, since a program without gpuio may read the same file.
std::vector<Knob> knobs() {
  std::vector<Knob> all{{"gpuio_direct", {"true"}},
                        {"cb_buffer_size", {"4194304", "16777216", "67108864"}},
                        {"gpuio_depth", {"1", "2", "4", "8", "16", "31"}}};
  if (world_size() > 1) all.insert(all.begin(), Knob{"gpuio_collective", {"native", "delegate"}});
  return all;
}

// The jobs to be timed, at one size, with their buffers and files.
class Trial {
 public:
  Trial(const Options& options, tools::AppGpu& gpu, double scale) : options_(options), gpu_(gpu) {
    for (const Workload& workload : workloads()) {
      if (workload.name == "contiguous" || (workload.name == "interleaved-4k" && world_size() > 1))
        subjects_.emplace_back(workload.plan(scale), options.dir, gpu);
    }
    run({}, Direction::kWrite);  // Gives the reads something to read.
  }

  // The seconds that all the jobs take, in the directions asked for.
  double time(const Hints& hints) {
    double seconds = 0;
    for (const Direction direction : options_.directions) seconds += run(hints, direction);
    return seconds;
  }

  // Throws unless these hints give the right bytes.
  void check(const Hints& hints) {
    for (Subject& subject : subjects_) {
      for (const Direction direction : options_.directions) {
        verify(subject.job, direction, subject.buffer, subject.scratch,
               [&] { run(subject, hints, direction); });
      }
    }
  }

  std::size_t bytes() const { return subjects_.front().job.file_bytes(); }

 private:
  struct Subject {
    Subject(Job planned, const std::string& folder, tools::AppGpu& gpu)
        : job(std::move(planned)),
          scratch(folder, job.file_bytes() * world_size()),
          buffer(&gpu, job.buffer_bytes()) {}

    Job job;
    ScratchFile scratch;
    Buffer buffer;
  };

  double run(const Hints& hints, Direction direction) {
    double seconds = 0;
    for (Subject& subject : subjects_) seconds += run(subject, hints, direction);
    return seconds;
  }

  // No cache may answer a read or keep a write, or direct I/O could never win.
  double run(Subject& subject, Hints hints, Direction direction) {
    hints.insert(hints.begin(), options_.hints.begin(), options_.hints.end());
    subject.scratch.evict();
    File file(Route::kOrdinary, subject.scratch.path(), hints);
    subject.job.set_view(file);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = now();
    subject.job.transfer(file, direction, subject.buffer.data());
    direction == Direction::kWrite ? file.sync() : gpu_.synchronize();
    return largest_over_ranks(now() - start);
  }

  const Options& options_;
  tools::AppGpu& gpu_;
  std::deque<Subject> subjects_;
};

std::string text_of(const Hints& hints) {
  std::string text;
  for (const auto& [key, value] : hints)
    text.append(text.empty() ? "" : " ").append(key).append("=").append(value);
  return text;
}

// Turns one knob at a time, and keeps each turn that pays.
Hints search(Trial& trial, double deadline, Progress& progress) {
  // A set of hints pays for its buffers in its first run.
  const auto time = [&](const Hints& hints) {
    return std::min(trial.time(hints), trial.time(hints));
  };
  Hints best;
  double best_seconds = time(best);
  for (const Knob& knob : knobs()) {
    progress.start_workload(knob.key);
    const Hints before = best;
    for (const char* value : knob.values) {
      if (largest_over_ranks(now() - deadline) > 0) {
        progress.clear();
        if (world_rank() == 0)
          std::printf("# Time ran out before %s=%s was tried.\n", knob.key, value);
        return best;
      }
      Hints hints = before;
      hints.emplace_back(knob.key, value);
      progress.show("trying " + text_of(hints));
      const double seconds = time(hints);
      if (seconds * kLeastGain > best_seconds) continue;
      best = hints;
      best_seconds = seconds;
    }
  }
  return best;
}

// Timed anew and in turn, since the search has favoured whatever was lucky.
double gain_of(Trial& trial, const Hints& hints) {
  Measurement defaults;
  Measurement tuned;
  for (int repetition = 0; repetition < 3; ++repetition) {
    defaults.seconds.push_back(trial.time({}));
    tuned.seconds.push_back(trial.time(hints));
  }
  return defaults.median() / tuned.median();
}

}  // namespace

void tune(const Options& options) {
  const double deadline = now() + kSearchSeconds;
  const auto gpu = tools::open_app_gpu(options.gpu, world_rank());
  const Machine machine = describe_machine(*gpu, options.dir);
  Progress progress(knobs().size() + 2, Progress::kAlways);
  progress.start_workload("choosing a size");
  double scale = options.scale / 32;
  std::optional<Trial> trial(std::in_place, options, *gpu, scale);
  while (scale < options.scale && trial->time({}) < kTrialSeconds) {
    scale *= 2;
    trial.emplace(options, *gpu, scale);
  }

  const Hints best = search(*trial, deadline, progress);
  progress.start_workload("checking the best");
  trial->check(best);
  const double gain = best.empty() ? 1 : gain_of(*trial, best);
  progress.clear();
  if (world_rank() != 0) return;
  std::printf("# gpuio-bench --tune: file system %s, %d %s on %d %s, %.4g MiB a rank, %s\n",
              machine.file_system.c_str(), machine.ranks, machine.ranks == 1 ? "rank" : "ranks",
              machine.nodes, machine.nodes == 1 ? "node" : "nodes",
              static_cast<double>(trial->bytes()) / (1 << 20), machine.device.c_str());
  for (const Direction direction : options.directions) {
    std::puts(direction == Direction::kWrite
                  ? "# Each write's time includes MPI_File_sync. A job that does not sync may gain "
                    "less, or lose."
                  : "# Each read starts outside the page cache.");
  }
  if (gain < kLeastGain) {
    std::puts("# Nothing that was tried is 5% faster than the present settings.");
    return;
  }
  std::printf("# These lines are %.2f times as fast as the present settings.\n", gain);
  for (const auto& [key, value] : best) std::printf("%s %s\n", key.c_str(), value.c_str());
}

}  // namespace gpuio::bench
