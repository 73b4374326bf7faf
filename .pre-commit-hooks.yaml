- id: amdgpu-ls
  name: amdgpu-ls
  description: Find the faults in AMDGPU IR, MIR and assembly that LLVM's verifiers let through.
  entry: amdgpu-ls check
  language: python
  files: (?i)\.(ll|llir|mir|amdgcn|s)$
  # It spreads the files over all cores itself.
  require_serial: true
