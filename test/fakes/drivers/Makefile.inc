# The software GPU drivers. Each links a hidden copy of the engine.
SOFTGPU_CPPFLAGS = -I$(top_srcdir)/test/fakes/drivers
SOFTGPU_CXXFLAGS = $(AM_CXXFLAGS) -g1 -fvisibility=hidden -fvisibility-inlines-hidden
# -rpath makes a noinst library shared. Its threads never end, so it may not be unloaded.
SOFTGPU_LDFLAGS = $(AM_LDFLAGS) -shared -rpath /nowhere -Wl,-z,nodelete -Wl,-Bsymbolic-functions

noinst_LTLIBRARIES += test/fakes/drivers/libengine.la
test_fakes_drivers_libengine_la_SOURCES = \
  test/fakes/drivers/control.h \
  test/fakes/drivers/engine/arena.cc \
  test/fakes/drivers/engine/arena.h \
  test/fakes/drivers/engine/call.cc \
  test/fakes/drivers/engine/call.h \
  test/fakes/drivers/engine/captures.h \
  test/fakes/drivers/engine/control.cc \
  test/fakes/drivers/engine/cpu_kernel.h \
  test/fakes/drivers/engine/engine.cc \
  test/fakes/drivers/engine/engine.h \
  test/fakes/drivers/engine/faults.cc \
  test/fakes/drivers/engine/faults.h \
  test/fakes/drivers/engine/handles.h \
  test/fakes/drivers/engine/kernel.cc \
  test/fakes/drivers/engine/kernel.h \
  test/fakes/drivers/engine/memory.cc \
  test/fakes/drivers/engine/memory.h \
  test/fakes/drivers/engine/model.h \
  test/fakes/drivers/engine/scheduler.cc \
  test/fakes/drivers/engine/scheduler.h \
  test/fakes/drivers/engine/sync.cc \
  test/fakes/drivers/engine/sync.h \
  test/fakes/drivers/engine/task.h \
  test/fakes/drivers/engine/transfer.cc \
  test/fakes/drivers/engine/transfer.h \
  test/fakes/drivers/engine/virtual_memory.cc \
  test/fakes/drivers/engine/virtual_memory.h \
  test/fakes/drivers/engine/watch.h
test_fakes_drivers_libengine_la_CPPFLAGS = $(SOFTGPU_CPPFLAGS)
test_fakes_drivers_libengine_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)

if HAVE_CUDA
noinst_LTLIBRARIES += test/fakes/drivers/libcudabase.la \
  test/fakes/drivers/cuda/libcuda.la test/fakes/drivers/cuda11/libcuda.la
test_fakes_drivers_libcudabase_la_SOURCES = \
  test/fakes/drivers/cuda/context.cc \
  test/fakes/drivers/cuda/control.cc \
  test/fakes/drivers/cuda/copy.cc \
  test/fakes/drivers/cuda/device.cc \
  test/fakes/drivers/cuda/device_memory.cc \
  test/fakes/drivers/cuda/driver.h \
  test/fakes/drivers/cuda/errors.cc \
  test/fakes/drivers/cuda/event.cc \
  test/fakes/drivers/cuda/fill.cc \
  test/fakes/drivers/cuda/host_memory.cc \
  test/fakes/drivers/cuda/module.cc \
  test/fakes/drivers/cuda/per_thread.cc \
  test/fakes/drivers/cuda/per_thread.h \
  test/fakes/drivers/cuda/pointer.cc \
  test/fakes/drivers/cuda/ptx.h \
  test/fakes/drivers/cuda/ptx_parse.cc \
  test/fakes/drivers/cuda/ptx_run.cc \
  test/fakes/drivers/cuda/stream.cc \
  test/fakes/drivers/cuda/symbols.cc \
  test/fakes/drivers/cuda/symbols.h \
  test/fakes/drivers/cuda/transfer.cc \
  test/fakes/drivers/cuda/transfer.h \
  test/fakes/drivers/cuda/virtual_memory.cc
test_fakes_drivers_libcudabase_la_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(CUDA_CPPFLAGS)
test_fakes_drivers_libcudabase_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_fakes_drivers_libcudabase_la_LIBADD = test/fakes/drivers/libengine.la -ldl

test_fakes_drivers_cuda_libcuda_la_SOURCES = test/fakes/drivers/cuda/batch.cc test/fakes/drivers/cuda/since_12.cc \
  test/fakes/drivers/cuda/unmodelled.cc
test_fakes_drivers_cuda_libcuda_la_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(CUDA_CPPFLAGS)
test_fakes_drivers_cuda_libcuda_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_fakes_drivers_cuda_libcuda_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -version-info 1
test_fakes_drivers_cuda_libcuda_la_LIBADD = test/fakes/drivers/libcudabase.la

test_fakes_drivers_cuda11_libcuda_la_SOURCES = test/fakes/drivers/cuda11/version.cc
test_fakes_drivers_cuda11_libcuda_la_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(CUDA_CPPFLAGS)
test_fakes_drivers_cuda11_libcuda_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_fakes_drivers_cuda11_libcuda_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -version-info 1
test_fakes_drivers_cuda11_libcuda_la_LIBADD = test/fakes/drivers/libcudabase.la

if HAVE_GTEST
noinst_PROGRAMS += test/fakes/drivers/cuda_driver_test
test_fakes_drivers_cuda_driver_test_SOURCES = \
  test/fakes/drivers/tests/fixture.h \
  test/fakes/drivers/tests/main.cc \
  test/fakes/drivers/tests/cuda_faults.cc \
  test/fakes/drivers/tests/cuda_fixture.h \
  test/fakes/drivers/tests/cuda_lifetime.cc \
  test/fakes/drivers/tests/cuda_memory.cc \
  test/fakes/drivers/tests/cuda_order.cc
test_fakes_drivers_cuda_driver_test_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(CUDA_CPPFLAGS) $(GTEST_CFLAGS)
test_fakes_drivers_cuda_driver_test_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_drivers_cuda_driver_test_LDFLAGS = $(AM_LDFLAGS) -no-install
test_fakes_drivers_cuda_driver_test_LDADD = test/fakes/drivers/cuda/libcuda.la $(GTEST_LIBS) -ldl
endif
endif

if HAVE_ZE
noinst_LTLIBRARIES += test/fakes/drivers/ze/libze_softgpu.la
test_fakes_drivers_ze_libze_softgpu_la_SOURCES = \
  test/fakes/drivers/ze/commands.cc \
  test/fakes/drivers/ze/context.cc \
  test/fakes/drivers/ze/control.cc \
  test/fakes/drivers/ze/device.cc \
  test/fakes/drivers/ze/driver.h \
  test/fakes/drivers/ze/event.cc \
  test/fakes/drivers/ze/extensions.cc \
  test/fakes/drivers/ze/kernel.cc \
  test/fakes/drivers/ze/list.cc \
  test/fakes/drivers/ze/memory.cc \
  test/fakes/drivers/ze/queue.cc \
  test/fakes/drivers/ze/tables.cc \
  test/fakes/drivers/ze/transfer.cc \
  test/fakes/drivers/ze/virtual_memory.cc
test_fakes_drivers_ze_libze_softgpu_la_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(ZE_CPPFLAGS)
test_fakes_drivers_ze_libze_softgpu_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_fakes_drivers_ze_libze_softgpu_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -avoid-version
test_fakes_drivers_ze_libze_softgpu_la_LIBADD = test/fakes/drivers/libengine.la

noinst_LTLIBRARIES += test/fakes/drivers/intel/libreplay.la
test_fakes_drivers_intel_libreplay_la_SOURCES = test/fakes/drivers/intel/replay.cc
test_fakes_drivers_intel_libreplay_la_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(ZE_CPPFLAGS)
test_fakes_drivers_intel_libreplay_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_fakes_drivers_intel_libreplay_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -avoid-version
test_fakes_drivers_intel_libreplay_la_LIBADD = -ldl

if HAVE_ZE_LIBS
if HAVE_GTEST
noinst_PROGRAMS += test/fakes/drivers/ze_driver_test
test_fakes_drivers_ze_driver_test_SOURCES = \
  test/fakes/drivers/tests/fixture.h \
  test/fakes/drivers/tests/main.cc \
  test/fakes/drivers/tests/ze_fixture.h \
  test/fakes/drivers/tests/ze_memory.cc \
  test/fakes/drivers/tests/ze_order.cc
test_fakes_drivers_ze_driver_test_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(ZE_CPPFLAGS) $(GTEST_CFLAGS)
test_fakes_drivers_ze_driver_test_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_drivers_ze_driver_test_LDFLAGS = $(AM_LDFLAGS) -no-install
test_fakes_drivers_ze_driver_test_LDADD = $(ZE_LIBS) $(GTEST_LIBS) -ldl
endif
endif
endif

if HAVE_HIP
noinst_LTLIBRARIES += test/fakes/drivers/libhipbase.la test/fakes/drivers/hip/libamdhip64.la \
  test/fakes/drivers/hip5/libamdhip64.la test/fakes/drivers/hip7/libamdhip64.la \
  test/fakes/drivers/hsa/libhsa-runtime64.la
test_fakes_drivers_libhipbase_la_SOURCES = \
  test/fakes/drivers/hip/copy.cc \
  test/fakes/drivers/hip/device.cc \
  test/fakes/drivers/hip/hsa.cc \
  test/fakes/drivers/hip/memory.cc \
  test/fakes/drivers/hip/module.cc \
  test/fakes/drivers/hip/runtime.h \
  test/fakes/drivers/hip/stream.cc \
  test/fakes/drivers/hip/virtual_memory.cc
test_fakes_drivers_libhipbase_la_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(HIP_CPPFLAGS)
test_fakes_drivers_libhipbase_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_fakes_drivers_libhipbase_la_LIBADD = test/fakes/drivers/libengine.la

test_fakes_drivers_hip_libamdhip64_la_SOURCES = test/fakes/drivers/hip/version.cc
test_fakes_drivers_hip_libamdhip64_la_CPPFLAGS = -DSOFTGPU_ROCM=6
test_fakes_drivers_hip_libamdhip64_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_fakes_drivers_hip_libamdhip64_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -version-info 6
test_fakes_drivers_hip_libamdhip64_la_LIBADD = test/fakes/drivers/libhipbase.la

test_fakes_drivers_hip5_libamdhip64_la_SOURCES = test/fakes/drivers/hip/version.cc
test_fakes_drivers_hip5_libamdhip64_la_CPPFLAGS = -DSOFTGPU_ROCM=5
test_fakes_drivers_hip5_libamdhip64_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_fakes_drivers_hip5_libamdhip64_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -version-info 5
test_fakes_drivers_hip5_libamdhip64_la_LIBADD = test/fakes/drivers/libhipbase.la

test_fakes_drivers_hip7_libamdhip64_la_SOURCES = test/fakes/drivers/hip/version.cc
test_fakes_drivers_hip7_libamdhip64_la_CPPFLAGS = -DSOFTGPU_ROCM=7
test_fakes_drivers_hip7_libamdhip64_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_fakes_drivers_hip7_libamdhip64_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -version-info 7
test_fakes_drivers_hip7_libamdhip64_la_LIBADD = test/fakes/drivers/libhipbase.la

test_fakes_drivers_hsa_libhsa_runtime64_la_SOURCES = test/fakes/drivers/hip/version.cc
test_fakes_drivers_hsa_libhsa_runtime64_la_CPPFLAGS = -DSOFTGPU_ROCM=6
test_fakes_drivers_hsa_libhsa_runtime64_la_CXXFLAGS = $(SOFTGPU_CXXFLAGS)
test_fakes_drivers_hsa_libhsa_runtime64_la_LDFLAGS = $(SOFTGPU_LDFLAGS) -version-info 1
test_fakes_drivers_hsa_libhsa_runtime64_la_LIBADD = test/fakes/drivers/libhipbase.la

if HAVE_GTEST
noinst_PROGRAMS += test/fakes/drivers/hip_driver_test
test_fakes_drivers_hip_driver_test_SOURCES = \
  test/fakes/drivers/tests/fixture.h \
  test/fakes/drivers/tests/main.cc \
  test/fakes/drivers/tests/hip_rules.cc
test_fakes_drivers_hip_driver_test_CPPFLAGS = $(SOFTGPU_CPPFLAGS) $(HIP_CPPFLAGS) $(GTEST_CFLAGS)
test_fakes_drivers_hip_driver_test_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_drivers_hip_driver_test_LDFLAGS = $(AM_LDFLAGS) -no-install
test_fakes_drivers_hip_driver_test_LDADD = $(GTEST_LIBS) -ldl
endif
endif

EXTRA_DIST += test/fakes/drivers/README.md test/fakes/drivers/tests.cmake \
  test/fakes/drivers/hip/example test/fakes/drivers/intel/on-driver test/fakes/drivers/intel/run
