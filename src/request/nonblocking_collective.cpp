#include "request/nonblocking_collective.hpp"

#include "pipeline/independent.hpp"
#include "pipeline/pointer_claim.hpp"
#include "pipeline/stage.hpp"
#include "request/request.hpp"

namespace gpuio {
namespace {

class StagedCollective final : public Operation {
 public:
  StagedCollective(File& file, const gpuio_access& access, Classified own) : file_(file) {
    outcome_.failure = std::move(own.failure);
    std::optional<PointerClaim> claim;
    std::byte* data = nullptr;
    attempt(outcome_.failure, [&] {
      job_.emplace(file, access, std::move(*own.memory));
      claim.emplace(file, access, *job_);
      data = stage();
    });

    // Peers will enter the collective whatever has happened here, so this rank joins it empty.
    const Direction direction =
        access.direction == GPUIO_WRITE ? Direction::write : Direction::read;
    const Bytes offset = data == nullptr ? 0 : job_->start() / job_->view().etype_size;
    file.mpi().transfer(access_for(direction, GPUIO_AT_OFFSET, true, offset), data,
                        data == nullptr ? 0 : job_->all().stored(), &inner_);
    if (!outcome_.failure) claim->keep();
  }

  std::optional<Outcome> advance() override {
    int done = 0;
    const int code = PMPI_Test(&inner_, &done, MPI_STATUS_IGNORE);
    if (code == MPI_SUCCESS && done == 0) return std::nullopt;
    attempt(outcome_.failure, [&] {
      check_mpi(code);
      if (!stage_) return;
      if (job_->direction() == Direction::read) stage_->deliver(0, job_->all(), job_->valid());
      stage_->finish();
    });
    return outcome_;
  }

 private:
  // The bytes to hand to the MPI, or null if there are none.
  std::byte* stage() {
    Job& job = *job_;
    if (job.view().misplaced || !job.places().ascending()) {
      outcome_.moved = run_independent(file_, job);
      return nullptr;
    }
    if (job.direction() == Direction::read) job.stop_at_file_size(file_.mpi().get(GPUIO_SIZE));
    outcome_.moved = job.valid().packed;
    if (job.all().stored() == 0) return nullptr;
    stage_.emplace(job, Slots::whole(job));
    if (job.direction() == Direction::read) return stage_->vacant(0, job.all());
    stage_->fetch(0, job.all());
    return stage_->fetched(0, job.all());
  }

  File& file_;
  std::optional<Job> job_;
  std::optional<Stage> stage_;
  MPI_Request inner_ = MPI_REQUEST_NULL;
  Outcome outcome_;
};

}  // namespace

MPI_Request start_collective(File& file, const gpuio_access& access, Classified own) {
  return polled_request(file, std::make_unique<StagedCollective>(file, access, std::move(own)));
}

}  // namespace gpuio
