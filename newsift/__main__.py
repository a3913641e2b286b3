"""Lets `python -m newsift` stand for the command."""

from newsift.cli import main

if __name__ == "__main__":
    main()
