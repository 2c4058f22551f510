"""`python -m ldaspec` is the `ldaspec` command."""

from ldaspec.cli.main import main

if __name__ == "__main__":
    main()
