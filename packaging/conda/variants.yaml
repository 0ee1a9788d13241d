python:
  - "3.12.*"
c_compiler_version:
  - "14"
cxx_compiler_version:
  - "14"
