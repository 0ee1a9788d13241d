#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

namespace gpuio::info {

// Why a check fails, and what to do about it.
struct Problem : std::runtime_error {
  Problem(const std::string& what, std::string fix) : runtime_error(what), fix(std::move(fix)) {}

  std::string fix;
};

// `action` on a file or a folder failed with the errno value `number`.
Problem file_problem(const std::string& action, int number);

// Collective. If `step` throws on any rank, throws the first such rank's Problem on all of them, so
// that none is left waiting. `fix` is for an exception that brings none.
void together(const std::string& fix, const std::function<void()>& step);

}  // namespace gpuio::info
