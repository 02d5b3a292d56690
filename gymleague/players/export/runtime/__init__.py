"""The code that an exported Python file runs. What it uses needs only NumPy."""
