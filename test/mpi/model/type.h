// An MPI datatype together with its typemap, worked out from the standard's definitions.
// Only extents are asked of the MPI, because their padding is its choice.
#ifndef GPUIO_TEST_MPI_MODEL_TYPE_H_
#define GPUIO_TEST_MPI_MODEL_TYPE_H_

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace suite {

struct Piece {
  int64_t offset;
  int64_t bytes;
};
using Pieces = std::vector<Piece>;
using Numbers = std::vector<int64_t>;

struct Distribution {
  int kind;  // MPI_DISTRIBUTE_*
  int argument;
  int processes;
};

class Type {
 public:
  // Predefined. The second form is for pair types and the like.
  Type(MPI_Datatype predefined);
  Type(MPI_Datatype predefined, Pieces elements);
  // Commits and owns the handle.
  Type(MPI_Datatype derived, Pieces elements, std::string text);

  MPI_Datatype handle() const { return state_->handle; }
  const std::string& text() const { return state_->text; }
  // The basic elements, in typemap order.
  const Pieces& elements() const { return state_->elements; }
  int64_t size() const { return state_->size; }
  int64_t lower_bound() const;
  int64_t extent() const;

  // The basic elements of `count` consecutive instances.
  Pieces repeated(int64_t count) const;

 private:
  struct State {
    MPI_Datatype handle;
    Pieces elements;
    std::string text;
    int64_t size;
  };
  std::shared_ptr<const State> state_;
};

// Contiguous bytes that the model takes as one element, which keeps large cases quick.
Type opaque_block(int bytes);

// The smallest piece that covers them all.
Piece hull(const Pieces& pieces);

struct Constructors {
  bool large = false;  // Call the _c forms. Ignored by an MPI that lacks them.

  Type dup(const Type& old) const;
  Type contiguous(int count, const Type& old) const;
  Type vector(int count, int length, int stride, const Type& old) const;
  Type hvector(int count, int length, int64_t stride, const Type& old) const;
  Type indexed(const Numbers& lengths, const Numbers& places, const Type& old) const;
  Type hindexed(const Numbers& lengths, const Numbers& places, const Type& old) const;
  Type indexed_block(int length, const Numbers& places, const Type& old) const;
  Type hindexed_block(int length, const Numbers& places, const Type& old) const;
  Type structure(const Numbers& lengths, const Numbers& places,
                 const std::vector<Type>& members) const;
  Type subarray(const Numbers& sizes, const Numbers& subsizes, const Numbers& starts, int order,
                const Type& old) const;
  Type darray(int process, const Numbers& sizes, const std::vector<Distribution>& distributions,
              int order, const Type& old) const;
  Type resized(const Type& old, int64_t lower_bound, int64_t extent) const;
};

inline constexpr Constructors make{false};
inline constexpr Constructors make_large{true};

}  // namespace suite

#endif  // GPUIO_TEST_MPI_MODEL_TYPE_H_
