"""Takes a proof apart at its steps, for `repair` and `shorten` alike."""
