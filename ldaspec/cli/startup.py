"""Settings of the whole process, which a program may make for itself and a library may not."""

import gc
import os

from ldaspec.caches import keep_caches
from ldaspec.engine.process import reuse_freed_memory

_NUMPY_TOOLS = ("f2py", "testing")


def tune_process() -> None:
    """The command line and each of its workers call this as they start."""
    keep_caches()
    # Imports and a PDF's layout make many objects and free few, so the default of 700 spends a tenth of their time.
    gc.set_threshold(400_000)
    gc.freeze()  # what a forked worker inherits is no garbage
    # The engine has threads of its own; those of BLAS would only compete with them, and are slow to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    reuse_freed_memory()


def load_numpy() -> None:
    """Comes before the analysis is imported, and spares it a tenth of its start.

    SciPy fetches every name that NumPy lists, and so imports these tools. Unlisted, they still load when asked for.
    """
    import numpy

    listed = [name for name in dir(numpy) if name not in _NUMPY_TOOLS]
    vars(numpy).update(__all__=[name for name in numpy.__all__ if name in listed], __dir__=listed.copy)
