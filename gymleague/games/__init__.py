"""The batched game contract, its adapters, compiled games and lookup by name."""
