"""The encoding of observations into arrays: sensors, their writer, and shared memory."""
