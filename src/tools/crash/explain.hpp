#pragma once

#include <ucontext.h>

#include <csignal>

namespace gpuio::crash {

void start_explaining();

// For a signal handler. Prints one line, once in a process, if the fault was on device memory.
void explain(const siginfo_t& fault, const ucontext_t& context);

}  // namespace gpuio::crash
