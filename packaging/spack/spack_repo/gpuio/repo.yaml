repo:
  namespace: gpuio
  api: v2.0
