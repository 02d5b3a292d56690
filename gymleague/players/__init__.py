"""Players, which pick actions, and the code that saves and loads them."""
