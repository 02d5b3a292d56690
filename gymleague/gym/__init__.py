"""The self-play environments, `SharedVectorEnv` and the wrappers for Gymnasium."""
