"""Only the library calls that the large CSV job can't do without: no checks, no decisions and no results."""

import gc
import hashlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor


def sha256(path):
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256")


def main(path):
    digest = ThreadPoolExecutor(1).submit(sha256, path)
    import numpy as np
    import pyarrow.csv
    import scipy.special  # noqa: F401

    batches = pyarrow.csv.read_csv(path).drop_columns("group").to_batches()
    centre, whitening = np.zeros(batches[0].num_columns), np.eye(batches[0].num_columns)

    def products(batch):
        x = np.asarray(batch.to_tensor(row_major=False)) - centre
        return x.T @ x

    def distances(batch):
        z = whitening @ (np.asarray(batch.to_tensor(row_major=False)) - centre).T
        return np.einsum("ij,ij->j", z, z)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(products, batches))
        list(pool.map(distances, batches))
    digest.result()


if __name__ == "__main__":
    # The same start and end as the command line has.
    gc.disable()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    main(sys.argv[1])
    os._exit(0)
