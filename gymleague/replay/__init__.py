"""Experience as columns in a ring: batches, the FIFO buffer and the mix-in buffer."""
