"""What every other package stands on: errors, notes, threads, kernels and safe files."""
