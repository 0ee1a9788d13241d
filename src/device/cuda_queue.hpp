#pragma once

#include <array>

#include "device/cuda_driver.hpp"
#include "device/device.hpp"

namespace gpuio {

// A context, and which life of it: a device reset keeps the handle and destroys all it held.
struct CudaContext {
  CudaContext(const CudaDriver& cuda, CUcontext context);
  // False too where the driver is too old to tell.
  bool known_alive() const;
  // Throws after a reset, or with the driver's own error.
  void require_alive() const;

  const CudaDriver& driver;
  CUcontext handle;
  std::optional<unsigned long long> life;
};

// Waits for what `sync` asks for, apart from the default stream of the scope's own context.
void wait_beyond_default_stream(const CudaDriver& driver, const CudaScope& scope, Sync sync);

class CudaQueue final : public Queue {
 public:
  CudaQueue(const CudaContext& context, bool batches)
      : context_(context), driver_(context.driver), batches_(batches) {}
  ~CudaQueue() override;

  const CudaContext& context() const { return context_; }

  void begin(Sync sync) override;
  void copy(Direction direction, Bases bases, const Box& box) override;
  void copy_pieces(Direction direction, Bases bases, const std::vector<Piece>& pieces) override;
  void set(int mark) override;
  void wait(int mark) override;
  bool reached(int mark) override;
  void finish() override;

  void launch(CUfunction function, unsigned blocks, unsigned block_size, void** arguments);

 private:
  CUevent event(int index);
  CUresult submit(Direction direction, Bases bases, const Box& box);

  CudaContext context_;
  const CudaDriver& driver_;
  bool batches_;
  CUstream stream_ = nullptr;
  std::array<CUevent, kMarks + 1> events_{};  // The last one orders us after the default stream.
  bool busy_ = false;
  int newest_mark_ = -1;  // The mark that nothing was queued after.
};

}  // namespace gpuio
