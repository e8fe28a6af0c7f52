"""An encoder that needs no extra and no download. As a script, it is callclass with that one."""

import os
import zlib

SWITCH = "CALLCLASS_TEST_STAND_IN"
NARROW = "stand-in, 32 wide"  # the digest in a kept model, whose short vectors keep it small


class HashedLetters:
    """Stands in for the network. Texts that share runs of three letters get like vectors."""

    digest, width = "stand-in", 256

    def __init__(self, location, layout, digest):
        self.token_limit = layout.token_limit
        if digest == NARROW:
            self.width = 32

    def words(self):
        return ["billing", "remotes", "invoice", "paying", "\u8d26"]

    def parts(self, texts):
        padded = [f"  {text.lower()} ".encode("utf-8", "ignore") for text in texts]
        return range(len(texts)), [
            [zlib.crc32(text[at : at + 3]) for at in range(min(len(text) - 2, self.token_limit))]
            for text in padded
        ]

    def vectors(self, ids):
        import numpy as np  # not before the command has set BLAS up

        places = np.array(ids) % self.width
        counts = np.array([np.bincount(row, minlength=self.width) for row in places])
        return (counts / np.linalg.norm(counts, axis=1, keepdims=True)).astype(np.float32)


def is_wanted():
    return SWITCH in os.environ


def install(replace):
    from callclass.encoder import encoder, location, repository

    replace(encoder, "Network", HashedLetters)
    replace(repository, "require_extra", lambda: None)
    replace(location, "external_files", lambda *_: [])


if __name__ == "__main__":
    from callclass.cli.main import run
    from callclass.core.process import claim_process

    claim_process()
    install(setattr)
    run()
