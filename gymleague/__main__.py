"""`python -m gymleague`."""

from gymleague.cli.app import main

if __name__ == "__main__":
    main()
