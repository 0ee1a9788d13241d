#include <algorithm>
#include <cstring>

#include "cuda/ptx.h"

namespace softgpu::ptx {
namespace {

// The low bits that the type has, extended by its sign or by zeros.
uint64_t as(Type type, uint64_t value) {
  const unsigned spare = 64 - type.bits;
  value <<= spare;
  return type.is_signed ? static_cast<uint64_t>(static_cast<int64_t>(value) >> spare)
                        : value >> spare;
}

bool less(Type type, uint64_t a, uint64_t b) {
  return type.is_signed ? static_cast<int64_t>(a) < static_cast<int64_t>(b) : a < b;
}

uint64_t divide(Type type, uint64_t a, uint64_t b) {
  if (b == 0) throw Error("a kernel divides by zero");
  if (!type.is_signed) return a / b;
  const auto divisor = static_cast<int64_t>(b);
  return divisor == -1 ? 0 - a : static_cast<uint64_t>(static_cast<int64_t>(a) / divisor);
}

// An amount beyond the width acts as the width.
uint64_t shift_right(Type type, uint64_t a, uint32_t amount) {
  if (!type.is_signed) return amount < 64 ? a >> amount : 0;
  return static_cast<uint64_t>(static_cast<int64_t>(a) >> std::min(amount, 63U));
}

uint64_t shift_left(uint64_t a, uint32_t amount) { return amount < 64 ? a << amount : 0; }

class Thread {
 public:
  Thread(const Program& program, const std::vector<std::byte>& parameter,
         const GlobalMemory& memory)
      : program_(program), parameter_(parameter), memory_(memory) {}

  void run(unsigned block, unsigned block_size, unsigned thread) {
    values_ = program_.values;
    values_[kBlock] = block;
    values_[kBlockSize] = block_size;
    values_[kThread] = thread;
    for (size_t next = 0;;) {
      const Instruction& instruction = program_.instructions[next++];
      if (values_[instruction.guard] == 0) continue;
      switch (instruction.op) {
        case Op::kReturn:
          return;
        case Op::kBranch:
          next = instruction.target;
          break;
        case Op::kLoadGlobal:
        case Op::kLoadParameter:
          load(instruction);
          break;
        case Op::kStoreGlobal:
          memory_.store(address(instruction), &values_[instruction.operands[0]],
                        instruction.type.bits / 8);
          break;
        default:
          values_[instruction.operands[0]] = as(instruction.result, compute(instruction));
      }
    }
  }

 private:
  uint64_t compute(const Instruction& instruction) const {
    const Type type = instruction.type;
    const uint64_t a = as(type, values_[instruction.operands[1]]);
    const uint64_t b = as(type, values_[instruction.operands[2]]);
    const uint64_t c = values_[instruction.operands[3]];
    switch (instruction.op) {
      case Op::kAdd:
        return a + b;
      case Op::kAnd:
        return a & b;
      case Op::kCountLeadingZeros:
        return a == 0 ? type.bits : __builtin_clzll(a) - (64 - type.bits);
      case Op::kExtractBits:
        if (type.is_signed) throw Error("a signed bfe is not interpreted");
        return shift_right(type, a, b & 0xff) & (shift_left(1, c & 0xff) - 1);
      case Op::kNegate:
        return 0 - a;
      case Op::kNot:
        return ~a;
      case Op::kOr:
        return a | b;
      case Op::kXor:
        return a ^ b;
      case Op::kSetGreater:
        return less(type, b, a) ? 1 : 0;
      case Op::kSetLess:
        return less(type, a, b) ? 1 : 0;
      case Op::kShiftLeft:
        return shift_left(a, static_cast<uint32_t>(values_[instruction.operands[2]]));
      case Op::kDivide:
        return divide(type, a, b);
      case Op::kMove:
        return a;
      case Op::kMultiply:
        return a * b;
      case Op::kMultiplyAdd:
        return a * b + c;
      case Op::kSelect:
        return c != 0 ? a : b;
      case Op::kSetEqual:
        return a == b ? 1 : 0;
      case Op::kSetGreaterOrEqual:
        return less(type, a, b) ? 0 : 1;
      case Op::kSetLessOrEqual:
        return less(type, b, a) ? 0 : 1;
      case Op::kSetNotEqual:
        return a != b ? 1 : 0;
      case Op::kShiftRight:
        return shift_right(type, a, static_cast<uint32_t>(values_[instruction.operands[2]]));
      case Op::kSubtract:
        return a - b;
      default:
        throw Error("a PTX instruction has no result");
    }
  }

  uint64_t address(const Instruction& instruction) const {
    const uint64_t at = values_[instruction.operands[2]] + values_[instruction.operands[3]];
    if (at % (instruction.elements * instruction.type.bits / 8) != 0)
      throw Error("a kernel uses a misaligned address");
    return at;
  }

  void load(const Instruction& instruction) {
    const size_t size = instruction.type.bits / 8;
    uint64_t at = address(instruction);
    for (size_t i = 0; i < instruction.elements; ++i, at += size) {
      uint64_t value = 0;
      if (instruction.op == Op::kLoadGlobal) {
        memory_.load(at, &value, size);
      } else if (at < parameter_.size() && size <= parameter_.size() - at) {
        std::memcpy(&value, &parameter_[at], size);
      } else {
        throw Error("a kernel reads beyond its parameter");
      }
      values_[instruction.operands[i]] = as(instruction.type, value);
    }
  }

  const Program& program_;
  const std::vector<std::byte>& parameter_;
  const GlobalMemory& memory_;
  std::vector<uint64_t> values_;
};

}  // namespace

void run(const Program& program, unsigned blocks, unsigned block_size,
         const std::vector<std::byte>& parameter, const GlobalMemory& memory) {
  Thread thread(program, parameter, memory);
  // Backwards, since a GPU promises no order.
  for (unsigned block = blocks; block-- > 0;) {
    for (unsigned index = 0; index < block_size; ++index) thread.run(block, block_size, index);
  }
}

}  // namespace softgpu::ptx
