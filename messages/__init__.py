"""Envelopes, events, results, settings, and the pure fold from events to state."""
