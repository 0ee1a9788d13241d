// The one state machine of every collective call. docs/architecture.md describes it.
#pragma once

#include "collective/participant.hpp"
#include "collective/two_phase.hpp"
#include "writebehind/copy.hpp"

namespace gpuio {

// The ranks survey the call, plan it, exchange their bytes or move their own, and give a verdict.
// No step waits for another rank. The call's manner says only who makes the steps: the caller, the
// engine's thread, or the application's tests and waits.
class Collective final : public Operation {
 public:
  Collective(File& file, const gpuio_access& access) : Operation(Needs()), self(file, access) {}

  // The caller makes the steps. The first throws any rank's failure so far, and the second any
  // later one.
  const CollectiveRoute& run_survey();
  Bytes run_rest();

  // The engine makes those that are left, after the operations `after`.
  static void detach(const std::shared_ptr<Collective>& collective,
                     std::vector<Operation::Pointer> after = {});

  // Moves this rank's bytes without the others, from now on.
  void start_own_part();

  Participant self;
  Copy::Pointer copy;  // For write-behind: it stands for the job's buffer once it is filled.

 private:
  enum class Step { survey, plan, exchange, own_part, verdict, leave };

  // What the ranks agree on before each exchange.
  struct Plan {
    void merge(const Plan& other);
    Bytes withdrawn = 0;   // Some rank cannot take part.
    Bytes file_size = 0;   // For a read.
    Bytes end = kNoLimit;  // In the file, of the exchange.
  };

  bool ready() override;
  bool advance() override;
  void clean_up() noexcept override;

  bool step();
  bool survey();
  bool plan();
  bool exchange();
  bool own_part();
  bool verdict();
  bool leave();

  void choose_route(bool failed, const char* declined);
  void propose();
  bool admitted();
  void release_admission();
  void withdraw();
  Clock::duration time_polled();
  void start_exchange();

  Step step_ = Step::survey;
  bool detached_ = false;
  CollectiveRoute route_;
  std::optional<Vote> survey_vote_;

  Plan plan_;
  std::optional<Vote> plan_vote_;
  bool proposed_ = false;
  bool admitted_ = false;
  bool withdrawn_ = false;
  Clock::duration stalled_{};
  Clock::time_point moment_;  // Of the last poll, or of the deferral.

  Bytes exchanged_to_ = 0;  // In the file.
  std::unique_ptr<twophase::TwoPhase> two_phase_;

  std::optional<Route> own_route_;  // Chosen beforehand, if the engine may have to start it.
  Fences fences_;
  Operation::Pointer own_transfer_;

  Greatest nothing_;
  std::optional<Vote> verdict_vote_;
};

}  // namespace gpuio
