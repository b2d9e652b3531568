"""Keeping numpy's small matrix products on one thread.

After a product, OpenBLAS's threads spin, and take the cores from the torch call that follows.
On two cores that made feature extraction four times slower.
"""

import numpy  # noqa: F401  (the controller finds only libraries that are loaded)
from threadpoolctl import ThreadpoolController

on_one_blas_thread = ThreadpoolController().wrap(limits=1, user_api="blas")
