- id: amdgpu-ls
  name: amdgpu-ls
  description: Find the faults in AMDGPU IR and MIR that LLVM's verifiers let through.
  entry: amdgpu-ls check
  language: python
  files: (?i)\.(ll|llir|mir)$
  # It spreads the files over all cores itself.
  require_serial: true
