"""`python -m bandit_arena` is the command `bandit-arena`."""

from bandit_arena.cli import main

if __name__ == "__main__":
    main()
