#include "mpi/harness/calls.h"

#include <cstring>

#include "mpi/harness/world.h"

namespace suite {
namespace {

template <auto Function, class Count, Position kPosition, Completion kCompletion>
int start(const Arguments& in, MPI_Status* status, MPI_Request* request) {
  const auto count = static_cast<Count>(in.count);
  if (count != in.count) throw std::logic_error("this count needs a _c call");
  const auto invoke = [&](auto... last) {
    if constexpr (kPosition == Position::kExplicit) {
      return Function(in.file, in.offset, in.buffer, count, in.type, last...);
    } else {
      return Function(in.file, in.buffer, count, in.type, last...);
    }
  };
  if constexpr (kCompletion == Completion::kBlocking) return invoke(status);
  if constexpr (kCompletion == Completion::kNonblocking) return invoke(request);
  if constexpr (kCompletion == Completion::kSplit) return invoke();
}

template <auto Function>
int end(MPI_File file, void* buffer, MPI_Status* status) {
  return Function(file, buffer, status);
}

#define SUITE_FORM(name, Count, position, completion, collective, writes, end)           \
  Call {                                                                                 \
#name, Position::position, Completion::completion, collective, writes,               \
        start < MPI_File_##name, Count, Position::position, Completion::completion>, end \
  }

#if MPI_VERSION >= 4
#define SUITE_CALL(name, ...) \
  SUITE_FORM(name, int, __VA_ARGS__), SUITE_FORM(name##_c, MPI_Count, __VA_ARGS__)
#else
#define SUITE_CALL(name, ...) SUITE_FORM(name, int, __VA_ARGS__)
#endif

#define SUITE_DIRECTION(verb, writes)                                               \
  SUITE_CALL(verb##_at, kExplicit, kBlocking, false, writes, nullptr),              \
      SUITE_CALL(verb, kIndividual, kBlocking, false, writes, nullptr),             \
      SUITE_CALL(verb##_shared, kShared, kBlocking, false, writes, nullptr),        \
      SUITE_CALL(verb##_at_all, kExplicit, kBlocking, true, writes, nullptr),       \
      SUITE_CALL(verb##_all, kIndividual, kBlocking, true, writes, nullptr),        \
      SUITE_CALL(verb##_ordered, kShared, kBlocking, true, writes, nullptr),        \
      SUITE_CALL(i##verb##_at, kExplicit, kNonblocking, false, writes, nullptr),    \
      SUITE_CALL(i##verb, kIndividual, kNonblocking, false, writes, nullptr),       \
      SUITE_CALL(i##verb##_shared, kShared, kNonblocking, false, writes, nullptr),  \
      SUITE_CALL(i##verb##_at_all, kExplicit, kNonblocking, true, writes, nullptr), \
      SUITE_CALL(i##verb##_all, kIndividual, kNonblocking, true, writes, nullptr),  \
      SUITE_CALL(verb##_at_all_begin, kExplicit, kSplit, true, writes,              \
                 end<MPI_File_##verb##_at_all_end>),                                \
      SUITE_CALL(verb##_all_begin, kIndividual, kSplit, true, writes,               \
                 end<MPI_File_##verb##_all_end>),                                   \
      SUITE_CALL(verb##_ordered_begin, kShared, kSplit, true, writes,               \
                 end<MPI_File_##verb##_ordered_end>)

}  // namespace

const std::vector<Call>& all_calls() {
  static const std::vector<Call> calls{SUITE_DIRECTION(write, true), SUITE_DIRECTION(read, false)};
  return calls;
}

std::vector<Call> calls_where(bool (*wanted)(const Call&)) {
  std::vector<Call> calls;
  for (const Call& call : all_calls()) {
    if (wanted(call)) calls.push_back(call);
  }
  return calls;
}

std::vector<Call> calls_named(const std::vector<std::string>& names) {
  std::vector<Call> calls;
  calls.reserve(names.size());
  for (const std::string& name : names) calls.push_back(call_named(name));
  return calls;
}

const Call& call_named(const std::string& name) {
  for (const Call& call : all_calls()) {
    if (call.name == name) return call;
  }
  throw std::logic_error("no call named " + name);
}

MPI_Count Outcome::bytes() const {
  MPI_Count count = 0;
  MPI_Get_elements_x(&status, MPI_BYTE, &count);
  return count;
}

Transfer::Transfer(const Call& call, const Arguments& arguments, bool with_status)
    : call_(call), arguments_(arguments), with_status_(with_status) {
  std::memset(&outcome_.status, 0x5a, sizeof outcome_.status);
  outcome_.error = call.start(arguments, status(), &request_);
}

Outcome Transfer::finish() {
  if (started() && call_.nonblocking()) {
    outcome_.error = MPI_Wait(&request_, status());
  } else if (started() && call_.completion == Completion::kSplit) {
    outcome_.error = call_.end(arguments_.file, arguments_.buffer, status());
  }
  return outcome_;
}

Outcome Transfer::finish_by_tests() {
  if (!call_.nonblocking()) return finish();
  for (int done = 0; started() && done == 0;) outcome_.error = MPI_Test(&request_, &done, status());
  return outcome_;
}

void seek_for(const Call& call, MPI_File file, MPI_Offset offset) {
  if (call.position == Position::kIndividual) SUITE_MPI(MPI_File_seek(file, offset, MPI_SEEK_SET));
  if (call.shared()) SUITE_MPI(MPI_File_seek_shared(file, offset, MPI_SEEK_SET));
}

}  // namespace suite
