#include "tools/bench/timing.hpp"

#include <deque>
#include <optional>
#include <stdexcept>

#include "tools/bench/buffer.hpp"
#include "tools/bench/host_memory.hpp"
#include "tools/bench/methods.hpp"
#include "tools/bench/scratch_file.hpp"
#include "tools/bench/verify.hpp"

namespace gpuio::bench {
namespace {

Hints hints_of(const Method& method, const Options& options) {
  Hints hints = options.hints;
  hints.insert(hints.end(), method.hints.begin(), method.hints.end());
  return hints;
}

double timed(const std::function<std::optional<double>()>& run) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = now();
  const std::optional<double> counted = run();
  return largest_over_ranks(counted.value_or(now() - start));
}

}  // namespace

// What all the methods of one workload share.
struct Timer::Arena {
  const Workload& workload;
  const Options& options;
  tools::AppGpu& gpu;
  Job job = workload.plan(options.scale);
  ScratchFile scratch{options.dir, job.file_bytes() * world_size()};
  Buffer host{nullptr, job.buffer_bytes()};
  std::optional<Buffer> device =
      job.on_device ? std::make_optional<Buffer>(&gpu, job.buffer_bytes()) : std::nullopt;
};

// One method with its own handle on the file.
class Timer::Contender {
 public:
  Contender(Arena& arena, const Method& method, Direction direction)
      : method(method),
        direction(direction),
        buffer(arena.device && !method.always_on_host ? *arena.device : arena.host),
        arena_(arena),
        file_(method.route, arena.scratch.path(), hints_of(method, arena.options)) {
    arena.job.set_view(file_);
  }

  void run() {
    if (!call_) call_ = method.prepare({arena_.job, direction, arena_.gpu, file_});
    const Job& job = arena_.job;
    for (std::size_t call = 0; call < job.calls; ++call) {
      call_(buffer.data() + call * job.extent, job.offset() + call * job.bytes);
    }
    arena_.gpu.synchronize();
  }

  const Method& method;
  const Direction direction;
  Buffer& buffer;

 private:
  const Arena& arena_;
  File file_;
  Call call_;
};

std::vector<Result> Timer::measure(const Workload& workload) {
  return workload.experiment != nullptr ? measure_experiment(workload) : measure_job(workload);
}

std::vector<Result> Timer::measure_job(const Workload& workload) {
  Arena arena{workload, options_, gpu_};
  std::vector<Result> results;
  for (const Direction direction : options_.directions) {
    std::deque<Contender> contenders;
    std::vector<Entrant> entrants;
    for (const Method& method : options_.methods) {
      if (!method.applies_to(arena.job, gpu_)) continue;
      Contender& contender = contenders.emplace_back(arena, method, direction);
      entrants.push_back({method.name, method.route == Route::kOrdinary && arena.job.on_device,
                          [&](const auto& run) {
                            return verify(arena.job, direction, contender.buffer, arena.scratch,
                                          run);
                          },
                          [&contender] {
                            contender.run();
                            return std::nullopt;
                          }});
    }
    results.push_back({workload.name, arena.job.description, direction,
                       arena.job.file_bytes() * world_size(),
                       compare(workload.name + ", " + to_string(direction), entrants)});
  }
  return results;
}

std::vector<Result> Timer::measure_experiment(const Workload& workload) {
  const ScratchFile scratch(options_.dir, 0);
  const auto experiment =
      workload.experiment({workload.name, gpu_, scratch.path(), options_.hints, options_.scale});
  std::vector<Result> results;
  for (const Direction direction : options_.directions) {
    if (direction == Direction::kRead && !workload.reads) continue;
    std::vector<Entrant> entrants;
    for (const std::string& method : experiment->methods()) {
      entrants.push_back(
          {method, entrants.empty(),
           [&, index = entrants.size()](const auto& run) -> std::size_t {
             if (experiment->moves_the_data(index)) return experiment->verify(direction, run);
             run();
             return 0;
           },
           [&, index = entrants.size()] { return experiment->run(index, direction); }});
    }
    results.push_back({workload.name, experiment->description(), direction,
                       experiment->bytes() * world_size(),
                       compare(workload.name + ", " + to_string(direction), entrants)});
    results.back().note = experiment->note(results.back());
  }
  return results;
}

std::vector<Measurement> Timer::compare(const std::string& label,
                                        const std::vector<Entrant>& entrants) {
  std::vector<Measurement> measurements;
  for (const Entrant& entrant : entrants) {
    progress_.show(label + ": verifying " + entrant.method);
    try {
      measurements.push_back(warm_up(entrant));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(label + ", " + entrant.method + ": " + error.what());
    }
  }

  // The checks have left the caches and malloc cold again.
  for (const Entrant& entrant : entrants) entrant.run();

  // Each repetition starts with another method, so that none always runs first.
  for (int repetition = 0; repetition < options_.repeat; ++repetition) {
    progress_.show(label + ": repetition " + std::to_string(repetition + 1) + " of " +
                   std::to_string(options_.repeat));
    for (std::size_t turn = 0; turn < entrants.size(); ++turn) {
      const std::size_t next = (repetition + turn) % entrants.size();
      measurements[next].seconds.push_back(timed(entrants[next].run));
    }
  }
  return measurements;
}

// A method's first run is the one that allocates, so it is the one whose memory is measured.
Measurement Timer::warm_up(const Entrant& entrant) {
  Measurement measurement;
  measurement.method = entrant.method;
  std::optional<Growth> growth;
  measurement.verified_bytes = entrant.verify([&] { growth = measure_growth(entrant.run); });

  if (growth && entrant.fills_pool) {
    growth->peak += kept_by_gpuio_;
    kept_by_gpuio_ += growth->kept;
  }
  const double peak = largest_over_ranks(growth ? growth->peak : -1);
  if (peak >= 0) measurement.peak_host_bytes = peak;
  return measurement;
}

}  // namespace gpuio::bench
