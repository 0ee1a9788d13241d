# GPUIO_HIP: looks for hip/hip_runtime_api.h. Sets HAVE_HIP and HIP_CPPFLAGS, which defines
# GPUIO_HAVE_HIP. HAVE_HIP_LIBS and HIP_LIBS are for the examples; gpuio links no runtime.
AC_DEFUN([GPUIO_HIP], [
  AC_ARG_WITH([hip], [AS_HELP_STRING([--with-hip@<:@=DIR@:>@],
    [the prefix that has include/hip/hip_runtime_api.h @<:@default: ROCM_PATH, else /opt/rocm, else the system's@:>@])],
    [], [with_hip=check])
  AC_ARG_VAR([ROCM_PATH], [ROCm's folder])

  gpuio_have_hip=no
  gpuio_hip_summary="no (--without-hip)"
  AS_IF([test "$with_hip" != no], [
    # The header's C++ overloads would leave a function's name without one type.
    HIP_CPPFLAGS="-D__HIP_PLATFORM_AMD__ -D__HIP_DISABLE_CPP_FUNCTIONS__"
    AS_CASE([$with_hip], [yes | check], [gpuio_rocm=${ROCM_PATH:-/opt/rocm}], [gpuio_rocm=$with_hip])
    AS_IF([test -f "$gpuio_rocm/include/hip/hip_runtime_api.h"],
      [GPUIO_ADD_INCLUDE([HIP_CPPFLAGS], [$gpuio_rocm/include])],
      [test "$gpuio_rocm" = "$with_hip"],
      [AC_MSG_ERROR([--with-hip was given, but there is no hip/hip_runtime_api.h in $with_hip/include])])
    GPUIO_PROBE([hip/hip_runtime_api.h of ROCm 5 or later], [$HIP_CPPFLAGS], [],
      [hip/hip_runtime_api.h], [return HIP_POINTER_ATTRIBUTE_BUFFER_ID;], [gpuio_have_hip])
    AS_IF([test "$gpuio_have_hip" = yes], [GPUIO_PROBE([hsa/hsa_ext_amd.h], [$HIP_CPPFLAGS], [],
      [hsa/hsa_ext_amd.h], [return HSA_AMD_AGENT_INFO_DOMAIN;], [gpuio_have_hip])])
    gpuio_hip_summary="no (no hip/hip_runtime_api.h or hsa/hsa_ext_amd.h; Debian: libamdhip64-dev)"
  ])

  AS_IF([test "$gpuio_have_hip" = yes], [
    gpuio_hip_summary=yes
    HIP_CPPFLAGS="-DGPUIO_HAVE_HIP $HIP_CPPFLAGS"
  ], [test "$with_hip" != no && test "$with_hip" != check],
    [AC_MSG_ERROR([--with-hip was given, but there is no hip/hip_runtime_api.h of ROCm 5 or later])],
    [HIP_CPPFLAGS=])

  gpuio_have_hip_libs=no
  AS_IF([test "$gpuio_have_hip" = yes], [
    HIP_LIBS=-lamdhip64
    AS_IF([test -f "$gpuio_rocm/lib/libamdhip64.so"], [HIP_LIBS="-L$gpuio_rocm/lib $HIP_LIBS"])
    GPUIO_PROBE([libamdhip64], [$HIP_CPPFLAGS], [$HIP_LIBS], [hip/hip_runtime_api.h],
      [return hipSetDevice(0);], [gpuio_have_hip_libs])
  ])
  AC_SUBST([HIP_LIBS])
  AM_CONDITIONAL([HAVE_HIP_LIBS], [test "$gpuio_have_hip_libs" = yes])
  AC_SUBST([HIP_CPPFLAGS])
  AC_SUBST([gpuio_have_hip])
  AM_CONDITIONAL([HAVE_HIP], [test "$gpuio_have_hip" = yes])
])
