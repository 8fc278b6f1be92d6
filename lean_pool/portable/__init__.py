"""The portable back end. It gives text to plain `lean`, and reads the messages that come back."""
