"""Who speaks next, when a run ends, the event log, and batches."""
