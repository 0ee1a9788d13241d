#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <string_view>
#include <utility>

#include "cuda/ptx.h"

namespace softgpu::ptx {
namespace {

constexpr uint64_t kUninitialised = 0xDEAD'BEEF'DEAD'BEEF;

struct Form {
  std::string_view name;  // Without the types at its end.
  Op op;
  size_t operands;
  size_t types = 1;
};

constexpr Form kForms[] = {
    {"add", Op::kAdd, 3},
    {"and", Op::kAnd, 3},
    {"bfe", Op::kExtractBits, 4},
    {"bra", Op::kBranch, 0, 0},
    {"bra.uni", Op::kBranch, 0, 0},
    {"clz", Op::kCountLeadingZeros, 2},
    {"cvt", Op::kMove, 2, 2},
    {"div", Op::kDivide, 3},
    {"ld.global", Op::kLoadGlobal, 1},
    {"ld.global.v2", Op::kLoadGlobal, 2},
    {"ld.param", Op::kLoadParameter, 1},
    {"ld.param.v2", Op::kLoadParameter, 2},
    {"mad.lo", Op::kMultiplyAdd, 4},
    {"mov", Op::kMove, 2},
    {"mul.lo", Op::kMultiply, 3},
    {"mul.wide", Op::kMultiply, 3},
    {"neg", Op::kNegate, 2},
    {"not", Op::kNot, 2},
    {"or", Op::kOr, 3},
    {"ret", Op::kReturn, 0, 0},
    {"selp", Op::kSelect, 4},
    {"setp.eq", Op::kSetEqual, 3},
    {"setp.ge", Op::kSetGreaterOrEqual, 3},
    {"setp.gt", Op::kSetGreater, 3},
    {"setp.le", Op::kSetLessOrEqual, 3},
    {"setp.lt", Op::kSetLess, 3},
    {"setp.ne", Op::kSetNotEqual, 3},
    {"shl", Op::kShiftLeft, 3},
    {"shr", Op::kShiftRight, 3},
    {"st.global", Op::kStoreGlobal, 1},
    {"sub", Op::kSubtract, 3},
    {"xor", Op::kXor, 3},
};

// Removes an integer type such as ".u32" from the end of `name`, if there is one.
bool take_type(std::string& name, Type& type) {
  const size_t dot = name.rfind('.');
  if (dot != std::string::npos && name.substr(dot) == ".pred") {
    type = {1, false};
    name.resize(dot);
    return true;
  }
  if (dot == std::string::npos || name.find_first_of("bsu", dot) != dot + 1) return false;
  const std::string bits = name.substr(dot + 2);
  if (bits != "8" && bits != "16" && bits != "32" && bits != "64") return false;
  type = {static_cast<unsigned>(std::stoi(bits)), name[dot + 1] == 's'};
  name.resize(dot);
  return true;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) { advance(); }

  Program parse() {
    program_.values.assign(kFirstFree, 1);
    heading();
    while (!accept("}")) statement();
    if (!token_.empty()) unexpected();
    for (const auto& [index, label] : branches_)
      program_.instructions[index].target = find(labels_, label);
    program_.instructions.emplace_back();  // The end of the body returns.
    return std::move(program_);
  }

 private:
  using Names = std::map<std::string, size_t>;

  static size_t find(const Names& names, const std::string& name) {
    const auto found = names.find(name);
    if (found == names.end()) throw Error("PTX names the undeclared " + name);
    return found->second;
  }

  std::string advance() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\n")));
    const size_t length = std::max<size_t>(1, rest_.find_first_of(" \t\n,;:()[]{}<>+@"));
    std::string next(rest_.substr(0, length));
    rest_.remove_prefix(next.size());
    return std::exchange(token_, std::move(next));
  }

  [[noreturn]] void unexpected() const { throw Error("unexpected '" + token_ + "' in PTX"); }

  bool accept(std::string_view token) {
    if (token_ != token) return false;
    advance();
    return true;
  }

  void expect(std::initializer_list<std::string_view> tokens) {
    for (const std::string_view token : tokens) {
      if (!accept(token)) unexpected();
    }
  }

  uint64_t number() {
    char* end = nullptr;
    const uint64_t value = std::strtoull(token_.c_str(), &end, 0);
    if (token_.empty() || *end != '\0') unexpected();
    advance();
    return value;
  }

  size_t add_slot(uint64_t value) {
    program_.values.push_back(value);
    return program_.values.size() - 1;
  }

  void heading() {
    for (const std::string_view directive : {".version", ".target"}) {
      expect({directive});
      advance();
    }
    expect({".address_size", "64", ".visible", ".entry"});
    program_.entry = advance();
    expect({"("});
    size_t offset = 0;
    do {
      expect({".param"});
      const bool array = accept(".align");
      array ? expect({"8", ".b8"}) : expect({".u64"});
      slots_[advance()] = add_slot(offset);  // Its address in the parameter space.
      if (array) expect({"["});
      const size_t size = array ? number() : 8;
      if (array) expect({"]"});
      program_.parameters.emplace_back(offset, size);
      offset += (size + 7) / 8 * 8;
    } while (accept(","));
    expect({")", "{"});
  }

  void statement() {
    if (accept(".reg")) return registers();
    Instruction instruction;
    if (accept("@")) instruction.guard = find(slots_, advance());
    std::string name = advance();
    if (accept(":")) {
      labels_[name] = program_.instructions.size();
      return;
    }
    operands(instruction, decode(instruction, std::move(name)));
    expect({";"});
    program_.instructions.push_back(instruction);
  }

  void registers() {
    Type type;
    if (std::string name = token_; !take_type(name, type)) unexpected();
    advance();
    const std::string stem = advance();
    expect({"<"});
    for (uint64_t i = number(); i-- > 0;)
      slots_[stem + std::to_string(i)] = add_slot(kUninitialised);
    expect({">", ";"});
  }

  static const Form& decode(Instruction& instruction, std::string name) {
    size_t types = take_type(name, instruction.type) ? 1 : 0;
    instruction.result = instruction.type;
    if (take_type(name, instruction.result)) ++types;
    if (name == "mul.wide") instruction.result.bits *= 2;
    for (const Form& form : kForms) {
      if (form.name != name || form.types != types || instruction.result.bits > 64) continue;
      instruction.op = form.op;
      return form;
    }
    throw Error("the PTX instruction '" + name + "' is unknown");
  }

  void operands(Instruction& instruction, const Form& form) {
    switch (form.op) {
      case Op::kBranch:
        branches_.emplace_back(program_.instructions.size(), advance());
        return;
      case Op::kLoadGlobal:
      case Op::kLoadParameter:
        data(instruction, form.operands);
        expect({","});
        return address(instruction);
      case Op::kStoreGlobal:
        address(instruction);
        expect({","});
        return data(instruction, form.operands);
      default:
        return list(instruction, form.operands);
    }
  }

  size_t operand() {
    const bool constant = token_[0] == '-' || std::isdigit(token_[0]) != 0;
    return constant ? add_slot(number()) : find(slots_, advance());
  }

  void list(Instruction& instruction, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      if (i > 0) expect({","});
      instruction.operands.at(i) = operand();
    }
  }

  void data(Instruction& instruction, size_t elements) {
    instruction.elements = elements;
    if (elements > 1) expect({"{"});
    list(instruction, elements);
    if (elements > 1) expect({"}"});
  }

  void address(Instruction& instruction) {
    expect({"["});
    instruction.operands[2] = operand();
    instruction.operands[3] = add_slot(accept("+") ? number() : 0);
    expect({"]"});
  }

  std::string_view rest_;
  std::string token_;
  Program program_;
  Names slots_{{"%tid.x", kThread}, {"%ctaid.x", kBlock}, {"%ntid.x", kBlockSize}};
  Names labels_;
  std::vector<std::pair<size_t, std::string>> branches_;
};

}  // namespace

Program parse(const std::string& text) { return Parser(text).parse(); }

}  // namespace softgpu::ptx
