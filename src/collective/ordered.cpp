#include "collective/ordered.hpp"

namespace gpuio {
namespace {

// A sequential file's pointer can be neither read nor set, so the ranks use it in turn.
Bytes run_in_turn(Participant& self) {
  constexpr Bytes kTurn = 1;
  Channel& channel = self.channel;
  const Team& team = channel.team();
  channel.share(self.failure);
  Bytes failed = 0;
  bool heard = team.rank() == 0;
  const auto hear = [&](const Mail::Message& message) { failed = message.words[0]; };
  channel.wait([&] { return heard = channel.take(kTurn, hear); }, [&] { return heard; });
  Bytes moved = 0;
  attempt(self.failure, [&] {
    follow_stream_order(self.file, *self.job);
    if (failed == 0) moved = run_shared(self.file, *self.job, true);
  });
  if (self.failure) failed = 1;
  if (team.rank() + 1 < team.size()) channel.send(team.rank() + 1, kTurn, &failed, 1);
  channel.share(self.failure);
  return moved;
}

// Returns where the pointer is to be afterwards.
Bytes place(Participant& self) {
  const MpiFile& mpi = self.file.mpi();
  const Bytes from_here = self.channel.sum_from_here(self.job ? self.job->etypes() : 0);
  Bytes end = 0;
  bool claimed = false;
  attempt(self.failure, [&] {
    if (self.channel.team().rank() != 0) return;
    end = from_here +
          (mpi.inside_mpi() ? mpi.claim_shared(from_here) : mpi.get(GPUIO_SHARED_POINTER));
    claimed = mpi.inside_mpi();
  });
  try {
    end = self.channel.greatest(end, self.failure);
  } catch (const Failure&) {
    if (claimed) mpi.claim_shared(-from_here);
    throw;
  }
  attempt(self.failure, [&] { self.job->place_at(end - from_here); });
  return end;
}

}  // namespace

std::optional<Started> run_ordered(Participant& self, bool staged,
                                   FunctionRef<std::optional<Started>()> placed) {
  File& file = self.file;
  if (file.team().isolated())
    throw Error(Cause::unsupported, "the MPI has no communicator left for an ordered call");
  const MpiFile& mpi = file.mpi();
  const bool in_turn = file.has_mode(MPI_MODE_SEQUENTIAL) && !mpi.inside_mpi();
  // The pointer must not move if the call is to be passed on after all.
  if (file.substitute().may_be_mpis() &&
      self.channel.greatest(staged || !file.substitute().mpi_converts() ? 1 : 0) == 0) {
    return std::nullopt;
  }
  if (in_turn) return Started{run_in_turn(self)};
  const Bytes end = place(self);
  auto started = placed();
  if (!mpi.inside_mpi()) mpi.seek_shared(end);
  return started;
}

}  // namespace gpuio
