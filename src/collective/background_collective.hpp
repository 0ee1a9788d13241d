#pragma once

#include "collective/own_part.hpp"

namespace gpuio {

// A collective that the engines of its ranks finish by themselves, with no call of the application:
// on one node through shared memory, and on several under MPI_THREAD_MULTIPLE. Every rank hears of
// a failure at its end.
class BackgroundCollective final : public Operation {
 public:
  // A nonblocking call, from its survey on. It waits for no other rank here.
  static Operation::Pointer start(std::unique_ptr<Party> party);
  // What is left of a call that has been surveyed, and whose two-phase I/O, if any, is agreed.
  static Operation::Pointer go_on(std::unique_ptr<Party> party);
  // A write from the party's copy, which `filling` fills unless it is null.
  static void defer(std::unique_ptr<Party> party, const Operation::Pointer& filling);

  explicit BackgroundCollective(std::unique_ptr<Party>& party);

 private:
  enum class Step { survey, two_phase, own_part, last_vote };

  static Operation::Pointer submit(std::unique_ptr<Party>& party, Step first,
                                   const Operation::Pointer& filling = nullptr);
  bool ready() override;
  bool advance() override;
  void clean_up() noexcept override;
  bool advance_survey();

  std::unique_ptr<Party> party_;
  std::optional<Pending::Writing> writing_;
  std::optional<OwnPart> own_{std::in_place};
  Clock::time_point made_ = Clock::now();
  Step step_ = Step::survey;
  std::optional<Vote> vote_;
  Bytes failed_ = 0;
  bool admitted_ = false;
};

}  // namespace gpuio
