"""Runs the `recdom` command from a checkout."""

from recdom_db.cli import main

if __name__ == "__main__":
    main()
