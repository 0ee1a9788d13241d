#include "writebehind/copy.hpp"

#include "policy/route.hpp"
#include "store/io_queue.hpp"

namespace gpuio {
namespace {

class Filling final : public Operation {
 public:
  Filling(Copy::Pointer copy, Job job, Fences fences)
      : Operation(Needs()),
        copy_(std::move(copy)),
        job_(std::move(job)),
        fences_(std::move(fences)) {}

 private:
  bool ready() override { return have_passed(fences_); }

  // Packing may keep a thread for long, so it is not the engine's.
  bool advance() override {
    if (!work_) {
      work_.emplace(1, [this](const Slot& /*slot*/) {
        copy_->fill(*job_, job_->all().packed());
        return copy_->size();
      });
      work_->start(slot_);
    }
    if (!work_->done(slot_)) return false;
    outcome_.moved = slot_.moved;
    end();
    return true;
  }

  void clean_up() noexcept override {
    work_.reset();
    fences_.clear();
    job_.reset();
    copy_.reset();
  }

  Copy::Pointer copy_;
  std::optional<Job> job_;
  Fences fences_;
  Slot slot_;
  std::optional<IoQueue> work_;
};

}  // namespace

Copy::Pointer Copy::reserve(const Job& job, Bytes most, Bytes least, bool may_be_on_device) {
  const Settings& settings = job.setup().settings;
  auto copy = std::make_shared<Copy>();
  if (may_be_on_device && settings.snapshot > 0 && job.buffer().device() != nullptr) {
    copy->room_ = std::min(most, Snapshot::room(settings.snapshot));
    if (copy->room_ >= least)
      copy->snapshot_ = Snapshot::reserve(job.buffer(), copy->room_, settings.snapshot);
    if (copy->snapshot_) return copy;
  }
  copy->lease_ = ArenaLease::take(most, least, job.buffer().device(), settings);
  if (!copy->lease_) return nullptr;
  copy->room_ = copy->lease_->size();
  return copy;
}

void Copy::fill(const Job& job, Range packed) {
  const Settings& settings = job.setup().settings;
  Mover::Options options = job.mover_options(within_cap(settings, 2 * kMostScratch) / 2);
  if (snapshot_) {
    snapshot_->fill(job.buffer(), packed, options);
  } else {
    options.one_range = true;
    options.pinned = lease_->pinned();
    Mover mover(job.buffer(), Direction::write, options);
    mover.start(packed, lease_->data() + filled_);
    mover.finish();
  }
  filled_ += packed.size();
}

void Copy::give_back_the_rest() {
  if (lease_) lease_->shrink(room_ = filled_);
}

Buffer Copy::buffer() const {
  if (lease_) return {lease_->data(), Layout::run(filled_)};
  if (!snapshot_->intact())
    throw Error(Cause::io, "a reset of the GPU has destroyed data that was waiting to be written");
  return snapshot_->buffer();
}

Operation::Pointer Copy::fill_later(const Pointer& copy, File& file, Job& job) {
  Fences fences = take_fences(file, job);
  return std::make_shared<Filling>(copy, job, std::move(fences));
}

}  // namespace gpuio
