// The base of experiments that run one job through gpuio with several sets of hints.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "tools/bench/buffer.hpp"
#include "tools/bench/scratch_file.hpp"
#include "tools/bench/workloads.hpp"

namespace gpuio::bench {

struct Variant {
  std::string method;
  Hints hints = {};  // These override the user's.
};

// A job on device memory, through a handle on the file for each variant.
class Comparison : public Experiment {
 public:
  // `path` is the one that the first variant is meant to take, if the note is to say whether it
  // did.
  Comparison(const Stage& stage, Job job, std::string path, std::vector<Variant> variants);

  std::string description() const override { return job_.description; }
  std::size_t bytes() const override { return job_.file_bytes(); }
  std::vector<std::string> methods() const override;
  std::optional<double> run(std::size_t method, Direction direction) override;
  std::size_t verify(Direction direction, const std::function<void()>& run) override;
  std::string note(const Result& result) override;

 protected:
  const Job& job() const { return job_; }
  const ScratchFile& scratch() const { return scratch_; }
  tools::AppGpu& gpu() const { return gpu_; }
  std::byte* data() const { return buffer_.data(); }
  const Hints& hints(std::size_t method) const { return variants_.at(method).hints; }
  File& file(std::size_t method) { return files_.at(method); }

  // All the job's calls, blocking.
  void transfer(File& file, Direction direction);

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

}  // namespace gpuio::bench
