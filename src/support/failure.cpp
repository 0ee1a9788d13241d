#include "support/failure.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <mutex>
#include <new>
#include <system_error>

#include "support/error.hpp"
#include "support/immortal.hpp"
#include "support/must_allocate.hpp"

namespace gpuio {
namespace {

int class_of(Cause cause) {
  switch (cause) {
    case Cause::access:
      return MPI_ERR_ACCESS;
    case Cause::argument:
      return MPI_ERR_ARG;
    case Cause::buffer:
      return MPI_ERR_BUFFER;
    case Cause::conversion:
      return MPI_ERR_CONVERSION;
    case Cause::count:
      return MPI_ERR_COUNT;
    case Cause::io:
      return MPI_ERR_IO;
    case Cause::memory:
      return MPI_ERR_NO_MEM;
    case Cause::no_space:
      return MPI_ERR_NO_SPACE;
    case Cause::quota:
      return MPI_ERR_QUOTA;
    case Cause::read_only:
      return MPI_ERR_READ_ONLY;
    case Cause::type:
      return MPI_ERR_TYPE;
    case Cause::unsupported:
      return MPI_ERR_UNSUPPORTED_OPERATION;
    case Cause::internal:
      break;
  }
  return MPI_ERR_INTERN;
}

std::string string_of(int code) {
  std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
  int length = 0;
  PMPI_Error_string(code, text.data(), &length);
  return text.data();
}

// MPICH 4.0 prints an unrelated string for a code added to a predefined class. The function that
// it exports for ROMIO and Fortran makes codes that print ours.
std::optional<int> mpich_code(int error_class, const std::string& text) {
  using Create = int (*)(int, int, const char*, int, int, const char*, const char*, ...);
  static const auto create = reinterpret_cast<Create>(dlsym(RTLD_DEFAULT, "MPIR_Err_create_code"));
  if (create == nullptr) return std::nullopt;
  return create(MPI_SUCCESS, 0, "gpuio", 0, error_class, "**io", "%s", text.c_str());
}

struct AddedCodes {
  std::mutex mutex;
  std::map<int, std::deque<int>> by_class;
};

// An MPI has few codes to add and cannot take one back, so the oldest is given a new string.
std::optional<int> added_code(int error_class, const std::string& text) {
  constexpr std::size_t kCodesPerClass = 32;
  auto& added = immortal<AddedCodes>();
  const std::lock_guard lock(added.mutex);
  auto& codes = added.by_class[error_class];
  int code = error_class;
  if (codes.size() == kCodesPerClass) {
    code = codes.front();
    codes.pop_front();
  } else if (PMPI_Add_error_code(error_class, &code) != MPI_SUCCESS) {
    return std::nullopt;
  }
  codes.push_back(code);
  PMPI_Add_error_string(code, ("gpuio: " + text).substr(0, MPI_MAX_ERROR_STRING - 1).c_str());
  return code;
}

}  // namespace

Failure Failure::from_current_exception() try {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const MpiError& error) {
    Failure failure(MPI_ERR_UNKNOWN,
                    error.number == 0 ? "" : std::generic_category().message(error.number));
    failure.original_code_ = error.code;
    failure.reported_ = error.reported;
    return failure;
  } catch (const Error& error) {
    return {class_of(error.cause()), error.what()};
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return {MPI_ERR_INTERN, error.what()};
  }
} catch (const std::bad_alloc&) {
  return {MPI_ERR_NO_MEM, "out of memory"};  // Short enough to need none.
}

int Failure::error_class() const {
  int result = class_;
  if (original_code_ != MPI_SUCCESS) PMPI_Error_class(original_code_, &result);
  return result;
}

std::string Failure::message() const try {
  if (original_code_ == MPI_SUCCESS) return message_;
  std::string text = string_of(original_code_);
  std::replace(text.begin(), text.end(), '\n', ' ');
  return text.find(message_) == std::string::npos ? message_ + ": " + text : text;
} catch (const std::bad_alloc&) {
  return "out of memory";
}

void Failure::settle() {
  class_ = error_class();
  must_allocate([&] { message_ = message(); });
  original_code_ = MPI_SUCCESS;
}

int Failure::code() const try {
  constexpr std::size_t kComparedLength = 100;  // Every MPI truncates, at some length above this.
  if (original_code_ != MPI_SUCCESS) return original_code_;
  for (const auto make : {mpich_code, added_code}) {
    const auto code = make(class_, message_);
    if (code && string_of(*code).find(message_.substr(0, kComparedLength)) != std::string::npos) {
      return *code;
    }
  }
  warn_once(message_);
  return class_;
} catch (const std::bad_alloc&) {
  return class_;
}

}  // namespace gpuio
