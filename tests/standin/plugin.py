"""`pytest -p tests.standin.plugin -k cuda tests/losses`: the CUDA rung's tests, compiled."""

from . import install

install()
