#include "transfer/own_part.hpp"

namespace gpuio {

void OwnPart::prepare(Party& party, bool can_end_later, bool at_once) {
  attempt(party.failure, [&] {
    Job& job = *party.job;
    if (job.all().stored() == 0) return;
    Manner manner;
    manner.nonblocking = manner.among_peers = true;
    manner.can_end_later = can_end_later;
    route_ = route_for(party.file, job, manner);
    fences_ = take_fences(party.file, job);
    const bool wide = job.mean_run() >= ground_of(party.file, job.span()).wide_run();
    if (at_once && (!route_.background || wide || !job.places().ascending())) start(party);
  });
}

void OwnPart::start(Party& party) {
  attempt(party.failure, [&] {
    if (!party.job || party.job->all().stored() == 0) return;
    if (route_.background) {
      transfer_ = std::make_shared<BackgroundTransfer>(party.file, std::move(*party.job), route_,
                                                       std::move(fences_));
      return Engine::submit(transfer_);
    }
    for (const auto& fence : fences_) fence->wait();
    moved_ = run_alone(party.file, *party.job, route_);
  });
  fences_.clear();
  party.job.reset();
}

bool OwnPart::finished(Party& party) {
  if (!transfer_) return true;
  if (!transfer_->finished()) return false;
  moved_ = transfer_->outcome().moved;
  attempt(party.failure, [&] {
    if (transfer_->outcome().failure) throw Failure(*transfer_->outcome().failure);
  });
  transfer_.reset();
  return true;
}

}  // namespace gpuio
