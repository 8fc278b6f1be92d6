"""Works out how a data file is to be loaded, and describes what is in it."""
