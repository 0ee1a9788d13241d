// The part of PTX that the software driver can run: one entry of integer arithmetic, branches,
// and loads and stores of parameters and global memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace softgpu::ptx {

enum class Op {
  kAdd,
  kAnd,
  kBranch,
  kCountLeadingZeros,
  kDivide,
  kExtractBits,
  kLoadGlobal,
  kLoadParameter,
  kMove,  // Conversions too.
  kMultiply,
  kMultiplyAdd,
  kNegate,
  kNot,
  kOr,
  kReturn,
  kSelect,
  kSetEqual,
  kSetGreater,
  kSetGreaterOrEqual,
  kSetLess,
  kSetLessOrEqual,
  kSetNotEqual,
  kShiftLeft,
  kShiftRight,
  kStoreGlobal,
  kSubtract,
  kXor,
};

struct Type {
  unsigned bits = 64;
  bool is_signed = false;
};

// Registers, special registers and constants are all slots of a thread's values.
enum Slot : size_t { kTrue, kThread, kBlock, kBlockSize, kFirstFree };

struct Instruction {
  Op op = Op::kReturn;
  Type type;    // Of the sources.
  Type result;  // The same, but for a wide multiplication or a conversion.
  size_t guard = kTrue;
  // The destination comes first. In a load or store the data does, then the base and the offset.
  std::array<size_t, 4> operands{};
  size_t elements = 1;  // Of a vector load or store.
  size_t target = 0;    // Of a branch.
};

struct Program {
  std::string entry;
  std::vector<std::pair<size_t, size_t>> parameters;  // The offset and the size of each.
  std::vector<uint64_t> values;                       // As a thread starts.
  std::vector<Instruction> instructions;
};

// Text that is wrong or is beyond this subset, or a thread that does something undefined.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

Program parse(const std::string& text);

// Both throw an Error unless the bytes are memory that the kernel may use.
struct GlobalMemory {
  std::function<void(uint64_t address, void* to, size_t size)> load;
  std::function<void(uint64_t address, const void* from, size_t size)> store;
};

void run(const Program& program, unsigned blocks, unsigned block_size,
         const std::vector<std::byte>& parameter, const GlobalMemory& memory);

}  // namespace softgpu::ptx
