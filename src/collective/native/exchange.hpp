#pragma once

#include <mpi.h>

#include "collective/native/board.hpp"
#include "support/failure.hpp"

namespace gpuio::native {

// What the roles of one rank in one collective have in common.
struct Exchange {
  Direction direction;
  const Plan& plan;
  Board board;
  MPI_Comm comm;
  int leader;   // Of this rank's node.
  bool direct;  // Ranks send to other nodes themselves, and not through their node's outbox.

  // The first here. After it, the roles keep every appointment but move no bytes.
  std::optional<Failure>& failure;

  bool writing() const { return direction == Direction::write; }
};

// A rank has up to three. None ever blocks on another rank, so one thread serves them all.
class Role {
 public:
  virtual ~Role() = default;
  virtual bool advance() = 0;  // Returns whether anything has happened.
  virtual bool done() const = 0;
};

// The bytes of one batch between two nodes. An empty one stands for bytes that a failure has lost.
class Message {
 public:
  void send(const Exchange& exchange, int peer, const std::byte* data, Bytes size, bool spoilt);
  void receive(const Exchange& exchange, int peer, std::byte* data, Bytes size);

  bool arrived(const Exchange& exchange);
  bool spoilt() const { return spoilt_; }

 private:
  MPI_Request request_ = MPI_REQUEST_NULL;
  int expected_ = 0;  // Zero for a send.
  bool spoilt_ = false;
};

}  // namespace gpuio::native
