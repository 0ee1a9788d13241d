// Graph captures, as far as they forbid calls. A capturing stream takes no work.
#pragma once

#include <map>
#include <thread>
#include <utility>

#include "engine/call.h"

namespace softgpu {

// CUDA and HIP number these alike, and their errors too.
enum CaptureMode { kGlobal, kThreadLocal, kRelaxed };
constexpr int kCaptureUnsupported = 900;
constexpr int kCaptureInvalidated = 901;
constexpr int kCaptureImplicit = 906;
constexpr int kCapturedEvent = 907;

class Captures {
 public:
  static Captures& get() {
    static auto* const instance = new Captures;
    return *instance;
  }

  static int& mode_of_thread() {
    thread_local int mode = kGlobal;
    return mode;
  }

  // The owner is the stream's context or device.
  void begin(const void* stream, const void* owner, bool blocking, int mode) {
    constexpr int kIllegalState = 401;
    const Capture capture{owner, blocking, mode, std::this_thread::get_id()};
    require(all_.emplace(stream, capture).second, kIllegalState, "the stream is capturing already");
  }

  int end(const void* stream) {
    const auto capture = all_.extract(stream);
    require(!capture.empty(), kCaptureUnsupported, "the stream is not capturing");
    return capture.mapped().intact ? 0 : kCaptureInvalidated;
  }

  bool has(const void* stream) const { return all_.count(stream) > 0; }

  // Each of these invalidates the captures that forbid the call, and refuses it if there are any.
  void check_unsafe_call(int mode = mode_of_thread()) {
    forbid(kCaptureUnsupported, "a call that a capture forbids in this mode",
           [&](auto, auto& capture) {
             const bool own =
                 capture.thread == std::this_thread::get_id() && capture.mode != kRelaxed;
             return mode != kRelaxed && (own || (mode == kGlobal && capture.mode == kGlobal));
           });
  }
  // A null owner stands for all.
  void check_none_on(const void* owner, int code) {
    forbid(code, "a call that every capture forbids",
           [&](auto, auto& capture) { return owner == nullptr || capture.owner == owner; });
  }
  void check_default_stream(const void* owner) {
    forbid(kCaptureImplicit, "using the default stream while a blocking one captures",
           [&](auto, auto& capture) { return capture.blocking && capture.owner == owner; });
  }
  void check_not_capturing(const void* stream, int code) {
    forbid(code, "using a capturing stream", [&](auto each, auto&) { return each == stream; });
  }

 private:
  struct Capture {
    const void* owner;
    bool blocking;
    int mode;
    std::thread::id thread;
    bool intact = true;
  };

  template <class Forbids>
  void forbid(int code, const char* rule, Forbids forbids) {
    bool any = false;
    for (auto& [stream, capture] : all_) {
      if (!forbids(stream, capture)) continue;
      capture.intact = false;
      any = true;
    }
    require(!any, code, rule);
  }

  std::map<const void*, Capture> all_;
};

}  // namespace softgpu
