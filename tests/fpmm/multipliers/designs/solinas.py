from functools import partial

from fpmm import Solinas

FIXED_SIZE = [
    partial(Solinas, prime=251, rows=4),
    partial(Solinas, prime="2^80-2^16-1", rows=2, backpressure=False),
]
