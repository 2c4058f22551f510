"""Caches of compiled template files. Jinja checks each entry against its file's text."""

import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import ClassVar

import jinja2
from jinja2.bccache import Bucket

from ldaspec.caches import cache_folder


@cache
def compiled_templates(compiler: Path) -> jinja2.BytecodeCache:
    """The cache for this version of Jinja and of our own `compiler`, which is a module's file."""
    if not (folder := cache_folder()):
        return _InMemory()
    return _OnDisk(str(folder), f"jinja-{jinja2.__version__}-{zlib.crc32(compiler.read_bytes()):x}-%s")


class _InMemory(jinja2.BytecodeCache):
    codes: ClassVar[dict[str, bytes]] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self.codes.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self.codes[bucket.key] = bucket.bytecode_to_string()


class _OnDisk(jinja2.FileSystemBytecodeCache):
    """A cache in which an entry that can't be read or written only means compiling its file again."""

    def load_bytecode(self, bucket: Bucket) -> None:
        # Jinja unpickles an entry's header unguarded, and damaged bytes can make that raise anything.
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)
