# The software GPU drivers. Each links a hidden copy of the engine.
SOFTGPU_CPPFLAGS = -I$(top_srcdir)/test/drivers
SOFTGPU_CXXFLAGS = $(AM_CXXFLAGS) -g1 -fvisibility=hidden -fvisibility-inlines-hidden
# -rpath makes a noinst library shared. Its threads never end, so it may not be unloaded.
SOFTGPU_LDFLAGS = $(AM_LDFLAGS) -shared -rpath /nowhere -Wl,-z,nodelete -Wl,-Bsymbolic-functions

noinst_LTLIBRARIES += test/drivers/libengine.la
test_drivers_libengine_la_SOURCES = \
  test/drivers/control.h \
  test/drivers/engine/arena.cc \
  test/drivers/engine/arena.h \
  test/drivers/engine/call.cc \
  test/drivers/engine/call.h \
  test/drivers/engine/control.cc \
  test/drivers/engine/cpu_kernel.h \
  test/drivers/engine/engine.cc \
  test/drivers/engine/engine.h \
  test/drivers/engine/faults.cc \
  test/drivers/engine/faults.h \
  test/drivers/engine/handles.h \
  test/drivers/engine/kernel.cc \
  test/drivers/engine/kernel.h \
  test/drivers/engine/memory.cc \
  test/drivers/engine/memory.h \
  test/drivers/engine/model.h \
  test/drivers/engine/scheduler.cc \
  test/drivers/engine/scheduler.h \
  test/drivers/engine/sync.cc \
  test/drivers/engine/sync.h \
  test/drivers/engine/task.h \
  test/drivers/engine/transfer.cc \
  test/drivers/engine/transfer.h \
  test/drivers/engine/virtual_memory.cc \
  test/drivers/engine/virtual_memory.h \
  test/drivers/engine/watch.h
test_drivers_libengine_la_CPPFLAGS = $(SOFTGPU_CPPFLAGS)
test_drivers_libengine_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)

if HAVE_CUDA
noinst_LTLIBRARIES += test/drivers/libcudabase.la \
  test/drivers/cuda/libcuda.la test/drivers/cuda11/libcuda.la
test_drivers_libcudabase_la_SOURCES = \
  test/drivers/cuda/context.cc \
  test/drivers/cuda/control.cc \
  test/drivers/cuda/copy.cc \
  test/drivers/cuda/device.cc \
  test/drivers/cuda/device_memory.cc \
  test/drivers/cuda/driver.h \
  test/drivers/cuda/errors.cc \
  test/drivers/cuda/event.cc \
  test/drivers/cuda/fill.cc \
  test/drivers/cuda/host_memory.cc \
  test/drivers/cuda/module.cc \
  test/drivers/cuda/per_thread.cc \
  test/drivers/cuda/per_thread.h \
  test/drivers/cuda/pointer.cc \
  test/drivers/cuda/ptx.h \
  test/drivers/cuda/ptx_parse.cc \
  test/drivers/cuda/ptx_run.cc \
  test/drivers/cuda/stream.cc \
  test/drivers/cuda/symbols.cc \
  test/drivers/cuda/symbols.h \
  test/drivers/cuda/transfer.cc \
  test/drivers/cuda/transfer.h \
  test/drivers/cuda/virtual_memory.cc
test_drivers_libcudabase_la_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(CUDA_CPPFLAGS)
test_drivers_libcudabase_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_drivers_libcudabase_la_LIBADD = test/drivers/libengine.la -ldl

test_drivers_cuda_libcuda_la_SOURCES = test/drivers/cuda/batch.cc test/drivers/cuda/since_12.cc \
  test/drivers/cuda/unmodelled.cc
test_drivers_cuda_libcuda_la_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(CUDA_CPPFLAGS)
test_drivers_cuda_libcuda_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_drivers_cuda_libcuda_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -version-info 1
test_drivers_cuda_libcuda_la_LIBADD = test/drivers/libcudabase.la

test_drivers_cuda11_libcuda_la_SOURCES = test/drivers/cuda11/version.cc
test_drivers_cuda11_libcuda_la_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(CUDA_CPPFLAGS)
test_drivers_cuda11_libcuda_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_drivers_cuda11_libcuda_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -version-info 1
test_drivers_cuda11_libcuda_la_LIBADD = test/drivers/libcudabase.la

if HAVE_GTEST
noinst_PROGRAMS += test/drivers/cuda_driver_test
test_drivers_cuda_driver_test_SOURCES = \
  test/drivers/tests/fixture.h \
  test/drivers/tests/main.cc \
  test/drivers/tests/cuda_faults.cc \
  test/drivers/tests/cuda_fixture.h \
  test/drivers/tests/cuda_lifetime.cc \
  test/drivers/tests/cuda_memory.cc \
  test/drivers/tests/cuda_order.cc
test_drivers_cuda_driver_test_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(CUDA_CPPFLAGS) $(GTEST_CFLAGS)
test_drivers_cuda_driver_test_CXXFLAGS = $(TEST_CXXFLAGS)
test_drivers_cuda_driver_test_LDFLAGS = $(AM_LDFLAGS) -no-install
test_drivers_cuda_driver_test_LDADD = test/drivers/cuda/libcuda.la $(GTEST_LIBS) -ldl
endif
endif

if HAVE_ZE
noinst_LTLIBRARIES += test/drivers/ze/libze_softgpu.la
test_drivers_ze_libze_softgpu_la_SOURCES = \
  test/drivers/ze/commands.cc \
  test/drivers/ze/context.cc \
  test/drivers/ze/control.cc \
  test/drivers/ze/device.cc \
  test/drivers/ze/driver.h \
  test/drivers/ze/event.cc \
  test/drivers/ze/extensions.cc \
  test/drivers/ze/kernel.cc \
  test/drivers/ze/list.cc \
  test/drivers/ze/memory.cc \
  test/drivers/ze/queue.cc \
  test/drivers/ze/tables.cc \
  test/drivers/ze/transfer.cc \
  test/drivers/ze/virtual_memory.cc
test_drivers_ze_libze_softgpu_la_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(ZE_CPPFLAGS)
test_drivers_ze_libze_softgpu_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_drivers_ze_libze_softgpu_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -avoid-version
test_drivers_ze_libze_softgpu_la_LIBADD = test/drivers/libengine.la

noinst_LTLIBRARIES += test/drivers/intel/libreplay.la
test_drivers_intel_libreplay_la_SOURCES = test/drivers/intel/replay.cc
test_drivers_intel_libreplay_la_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(ZE_CPPFLAGS)
test_drivers_intel_libreplay_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_drivers_intel_libreplay_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -avoid-version
test_drivers_intel_libreplay_la_LIBADD = -ldl

if HAVE_ZE_LIBS
if HAVE_GTEST
noinst_PROGRAMS += test/drivers/ze_driver_test
test_drivers_ze_driver_test_SOURCES = \
  test/drivers/tests/fixture.h \
  test/drivers/tests/main.cc \
  test/drivers/tests/ze_fixture.h \
  test/drivers/tests/ze_memory.cc \
  test/drivers/tests/ze_order.cc
test_drivers_ze_driver_test_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(ZE_CPPFLAGS) $(GTEST_CFLAGS)
test_drivers_ze_driver_test_CXXFLAGS = $(TEST_CXXFLAGS)
test_drivers_ze_driver_test_LDFLAGS = $(AM_LDFLAGS) -no-install
test_drivers_ze_driver_test_LDADD = $(ZE_LIBS) $(GTEST_LIBS) -ldl
endif
endif
endif

if HAVE_HIP
noinst_LTLIBRARIES += test/drivers/libhipbase.la test/drivers/hip/libamdhip64.la \
  test/drivers/hip5/libamdhip64.la test/drivers/hip7/libamdhip64.la \
  test/drivers/hsa/libhsa-runtime64.la
test_drivers_libhipbase_la_SOURCES = \
  test/drivers/hip/copy.cc \
  test/drivers/hip/device.cc \
  test/drivers/hip/hsa.cc \
  test/drivers/hip/memory.cc \
  test/drivers/hip/module.cc \
  test/drivers/hip/runtime.h \
  test/drivers/hip/stream.cc \
  test/drivers/hip/virtual_memory.cc
test_drivers_libhipbase_la_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(HIP_CPPFLAGS)
test_drivers_libhipbase_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_drivers_libhipbase_la_LIBADD = test/drivers/libengine.la

test_drivers_hip_libamdhip64_la_SOURCES = test/drivers/hip/version.cc
test_drivers_hip_libamdhip64_la_CPPFLAGS = -DSOFTGPU_ROCM=6
test_drivers_hip_libamdhip64_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_drivers_hip_libamdhip64_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -version-info 6
test_drivers_hip_libamdhip64_la_LIBADD = test/drivers/libhipbase.la

test_drivers_hip5_libamdhip64_la_SOURCES = test/drivers/hip/version.cc
test_drivers_hip5_libamdhip64_la_CPPFLAGS = -DSOFTGPU_ROCM=5
test_drivers_hip5_libamdhip64_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_drivers_hip5_libamdhip64_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -version-info 5
test_drivers_hip5_libamdhip64_la_LIBADD = test/drivers/libhipbase.la

test_drivers_hip7_libamdhip64_la_SOURCES = test/drivers/hip/version.cc
test_drivers_hip7_libamdhip64_la_CPPFLAGS = -DSOFTGPU_ROCM=7
test_drivers_hip7_libamdhip64_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_drivers_hip7_libamdhip64_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -version-info 7
test_drivers_hip7_libamdhip64_la_LIBADD = test/drivers/libhipbase.la

test_drivers_hsa_libhsa_runtime64_la_SOURCES = test/drivers/hip/version.cc
test_drivers_hsa_libhsa_runtime64_la_CPPFLAGS = -DSOFTGPU_ROCM=6
test_drivers_hsa_libhsa_runtime64_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_drivers_hsa_libhsa_runtime64_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -version-info 1
test_drivers_hsa_libhsa_runtime64_la_LIBADD = test/drivers/libhipbase.la

if HAVE_GTEST
noinst_PROGRAMS += test/drivers/hip_driver_test
test_drivers_hip_driver_test_SOURCES = \
  test/drivers/tests/fixture.h \
  test/drivers/tests/main.cc \
  test/drivers/tests/hip_rules.cc
test_drivers_hip_driver_test_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(HIP_CPPFLAGS) $(GTEST_CFLAGS)
test_drivers_hip_driver_test_CXXFLAGS = $(TEST_CXXFLAGS)
test_drivers_hip_driver_test_LDFLAGS = $(AM_LDFLAGS) -no-install
test_drivers_hip_driver_test_LDADD = $(GTEST_LIBS) -ldl
endif
endif

EXTRA_DIST += test/drivers/README.md test/drivers/tests.cmake \
  test/drivers/hip/example test/drivers/intel/on-driver test/drivers/intel/run
