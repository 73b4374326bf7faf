"""Work that needs LLVM. Each module has a `JOB`; `workspace/background/job.py` says what one is."""
