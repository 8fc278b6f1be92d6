"""What the machine provides: folders, files, processes, programs and the sandbox."""
