#include "collective/exchange.hpp"

namespace gpuio::twophase {
namespace {

MPI_Comm comm_of(const Exchange& exchange) { return exchange.channel.team().network()->comm(); }

bool succeeded(const Exchange& exchange, int code) {
  attempt(exchange.failure, [&] { check_mpi(code); });
  return code == MPI_SUCCESS;
}

}  // namespace

void Message::send(const Exchange& exchange, int peer, const std::byte* data, Bytes size,
                   bool lost) {
  *this = {};
  const auto start = [&](const std::byte* from, Bytes bytes) {
    return succeeded(exchange, PMPI_Isend(from, static_cast<int>(bytes), MPI_BYTE, peer,
                                          exchange.tag, comm_of(exchange), &request_));
  };
  if (lost || !start(data, size)) start(nullptr, 0);
}

void Message::receive(const Exchange& exchange, int peer, std::byte* data, Bytes size) {
  *this = {};
  expected_ = static_cast<int>(size);
  lost_ = !succeeded(exchange, PMPI_Irecv(data, expected_, MPI_BYTE, peer, exchange.tag,
                                          comm_of(exchange), &request_));
}

bool Message::arrived(const Exchange& exchange) {
  if (request_ == MPI_REQUEST_NULL) return true;
  int done = 0;
  MPI_Status status{};
  if (!succeeded(exchange, PMPI_Test(&request_, &done, &status))) {
    request_ = MPI_REQUEST_NULL;
    return lost_ = true;
  }
  int received = 0;
  if (done != 0 && expected_ > 0) {
    PMPI_Get_count(&status, MPI_BYTE, &received);
    lost_ = received != expected_;
  }
  return done != 0;
}

}  // namespace gpuio::twophase
