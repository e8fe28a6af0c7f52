"""An encoder that needs no extra and no download. As a script, it is callclass with that one."""

import os
import zlib

SWITCH = "CALLCLASS_TEST_STAND_IN"


class HashedLetters:
    """Stands in for the network. Texts that share runs of three letters get like vectors."""

    digest, width = "stand-in", 256

    def __init__(self, location, pooling, token_limit, digest):
        self.token_limit = token_limit

    def token_ids(self, texts):
        spelt = [f"  {text.lower()} ".encode("utf-8", "ignore") for text in texts]
        return [
            [zlib.crc32(text[at : at + 3]) for at in range(min(len(text) - 2, self.token_limit))]
            for text in spelt
        ]

    def vectors(self, ids):
        import numpy as np  # not before the command has set BLAS up

        places = np.array(ids) % self.width
        counts = np.array([np.bincount(row, minlength=self.width) for row in places])
        return (counts / np.linalg.norm(counts, axis=1, keepdims=True)).astype(np.float32)


def is_wanted():
    return SWITCH in os.environ


def install(replace):
    from callclass.encoder import encoder, location

    replace(encoder, "Network", HashedLetters)
    replace(location, "require_extra", lambda: None)


if __name__ == "__main__":
    from callclass.cli.main import run
    from callclass.core.parallel import own_process

    own_process()
    install(setattr)
    run()
