"""Task runners: make, just and the package managers. Their files are read, never run."""
