"""Learning algorithms: `contract.py` defines the interface, which `dqn/` and `ppo/` implement."""
