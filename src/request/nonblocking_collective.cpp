#include "request/nonblocking_collective.hpp"

#include "support/insist.hpp"

namespace gpuio {
namespace {

class EmptyCollective final : public Operation {
 public:
  EmptyCollective(File& file, Direction direction, std::shared_ptr<Operation> transfer,
                  Outcome outcome)
      : file_(file),
        writes_(direction == Direction::write),
        transfer_(std::move(transfer)),
        outcome_(std::move(outcome)) {
    // ROMIO never returns from asking for the position in an empty view.
    attempt(outcome_.failure,
            [&] { has_pointer_ = file.setup()->view.filetype.layout.size() > 0; });
    file.mpi().transfer(access_for(direction, GPUIO_AT_OFFSET, true), nullptr, 0, &inner_);
  }

  std::optional<Outcome> advance() override {
    if (transfer_) {
      std::optional<Outcome> own = transfer_->advance();
      if (!own) return std::nullopt;
      if (!outcome_.failure) outcome_ = std::move(*own);
      transfer_.reset();
    }
    // To the MPI our bytes are holes. Its aggregators rewrite them only once we take part.
    if (writes_ && file_.background_writes() > 0) return std::nullopt;
    std::optional<Failure> failure;
    int done = 0;
    attempt(failure, [&] {
      // As it progresses, ROMIO puts the individual pointer back where it was at the start.
      const std::lock_guard lock(file_.pointer_mutex());
      const Bytes pointer = has_pointer_ ? file_.mpi().get(GPUIO_POINTER) : 0;
      check_mpi(PMPI_Test(&inner_, &done, MPI_STATUS_IGNORE));
      if (has_pointer_) file_.mpi().seek(pointer);
    });
    if (!failure && done == 0) return std::nullopt;
    if (!outcome_.failure) outcome_.failure = std::move(failure);
    return std::move(outcome_);
  }

 private:
  File& file_;
  bool writes_;
  std::shared_ptr<Operation> transfer_;
  Outcome outcome_;
  bool has_pointer_ = false;
  MPI_Request inner_ = MPI_REQUEST_NULL;
};

}  // namespace

MPI_Request join_empty(File& file, Direction direction, std::shared_ptr<Operation> transfer,
                       Outcome outcome) {
  // Peers wait for this rank to join, whatever has happened to its own bytes.
  return collective_request(file, insist([&] {
                              return std::make_shared<EmptyCollective>(file, direction, transfer,
                                                                       outcome);
                            }));
}

}  // namespace gpuio
