"""Lists the packages, which `pyproject.toml` can't do by itself: two of them lie outside `ldaspec/`."""

from setuptools import find_packages, setup

setup(packages=[*find_packages(include=["ldaspec", "ldaspec.*"]), "ldaspec.grammars", "ldaspec.templates"])
