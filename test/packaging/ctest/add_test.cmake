# gpuio_add_test(NAME <name> [DRIVER <driver>] [RANKS <n>] [PRELOAD <library>...]
#                [TIMEOUT <seconds>] [PROCESSORS <n>] [LABELS <label>...] [ENV <A=B>...]
#                COMMAND <program> <argument>...)
#
# Runs the program through test/packaging/ctest/launch, which explains the options. Paths are absolute or
# relative to the build folder. The driver is also a label, so `ctest -L cuda` selects by it.
# PROCESSORS is for a test that starts its own ranks.
# A file that combines several build folders sets GPUIO_TEST_PREFIX to keep their names apart.
function(gpuio_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;DRIVER;RANKS;TIMEOUT;PROCESSORS"
    "PRELOAD;LABELS;ENV;COMMAND")
  if(NOT DEFINED arg_NAME OR NOT DEFINED arg_COMMAND OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gpuio_add_test needs NAME and COMMAND, and was given: ${ARGV}")
  endif()
  if(NOT DEFINED arg_TIMEOUT)
    set(arg_TIMEOUT 120)
  endif()

  set(options --timeout ${arg_TIMEOUT})
  set(processors 1)
  if(DEFINED arg_DRIVER)
    list(APPEND options --driver ${arg_DRIVER})
    list(APPEND arg_LABELS ${arg_DRIVER})
  endif()
  if(DEFINED arg_RANKS)
    list(APPEND options --ranks ${arg_RANKS})
    set(processors ${arg_RANKS})
  endif()
  if(DEFINED arg_PROCESSORS)
    set(processors ${arg_PROCESSORS})
  endif()
  foreach(library IN LISTS arg_PRELOAD)
    list(APPEND options --preload "${library}")
  endforeach()
  foreach(setting IN LISTS arg_ENV)
    list(APPEND options --env "${setting}")
  endforeach()

  # launch ends the ranks itself; CTest's own limit is the last resort.
  math(EXPR last_resort "${arg_TIMEOUT} + 30")
  set(name "${GPUIO_TEST_PREFIX}${arg_NAME}")
  add_test("${name}" "${GPUIO_SOURCE_DIR}/test/packaging/ctest/launch" ${options} -- ${arg_COMMAND})
  set_tests_properties("${name}" PROPERTIES
    WORKING_DIRECTORY "${GPUIO_BUILD_DIR}"
    LABELS "${arg_LABELS}"
    PROCESSORS ${processors}
    SKIP_RETURN_CODE 77
    TIMEOUT ${last_resort})
endfunction()
