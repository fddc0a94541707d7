"""The worker, a process that keeps the engine loaded between calls, and its clients."""
