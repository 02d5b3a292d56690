"""Observations, written once: the writer, sensors and shared tensors."""
