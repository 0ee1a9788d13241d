#include "file/group.hpp"

#include <cstdio>

namespace gpuio {

Group::Group(MPI_Comm comm) {
  check_mpi(PMPI_Comm_rank(comm, &rank_));
  check_mpi(PMPI_Comm_size(comm, &size_));
  if (size_ == 1) return;
  // Unlike MPI_Comm_dup, this runs none of the application's attribute callbacks.
  MPI_Group ranks = MPI_GROUP_NULL;
  check_mpi(PMPI_Comm_group(comm, &ranks));
  const int code = PMPI_Comm_create(comm, ranks, &comm_);
  PMPI_Group_free(&ranks);
  check_mpi(code);
  PMPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
}

Group::Group(const Group& all, OnThisNode /*tag*/) {
  check_mpi(
      PMPI_Comm_split_type(all.comm_, MPI_COMM_TYPE_SHARED, all.rank_, MPI_INFO_NULL, &comm_));
  PMPI_Comm_rank(comm_, &rank_);
  PMPI_Comm_size(comm_, &size_);
}

Group::~Group() {
  if (comm_ != MPI_COMM_NULL) PMPI_Comm_free(&comm_);
}

Bytes Group::reduce_before(MPI_Op op, Bytes value) const {
  const Timed timed(Phase::exchange);
  Bytes result = 0;
  if (size_ > 1) check_mpi(PMPI_Exscan(&value, &result, 1, MPI_INT64_T, op, comm_));
  return rank_ == 0 ? 0 : result;
}

void Group::throw_if_failed(Bytes votes, const std::optional<Failure>& own) const {
  if (votes == 0) return;
  struct Report {
    int error_class;
    std::array<char, MPI_MAX_ERROR_STRING> message;
  } report{};
  if (own) {
    report.error_class = own->error_class();
    std::snprintf(report.message.data(), report.message.size(), "rank %d: %s", rank_,
                  own->message().c_str());
  }
  Report first = report;
  if (size_ > 1) {
    check_mpi(PMPI_Bcast(&first, sizeof first, MPI_BYTE,
                         size_ - 1 - static_cast<int>((votes - 1) % size_), comm_));
  }
  const Report& chosen = own && !own->vague() ? report : first;
  Failure failure(chosen.error_class, chosen.message.data());
  failure.set_reported(own && own->reported());
  throw Failure(failure);
}

}  // namespace gpuio
