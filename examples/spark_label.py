"""Label one TSV or JSONL file with Spark's pipe, in order and under one header.

    spark-submit examples/spark_label.py /srv/calls/live.model tsv calls.tsv labelled

The output is a folder: `cat labelled/part-*` gives what one process would have written. Every
machine needs callclass and the model at the same paths as the driver.
"""

import argparse
import shlex
import shutil
import subprocess
from itertools import chain
from pathlib import Path

from pyspark import SparkContext


def main() -> None:
    parser = argparse.ArgumentParser(description="Label one file with Spark's pipe.")
    parser.add_argument("model", type=Path)
    parser.add_argument("format", choices=["tsv", "jsonl"])
    parser.add_argument("input")
    parser.add_argument("output", help="a folder that does not exist yet")
    parser.add_argument("--partitions", type=int, help="the fewest to cut the input into")
    given = parser.parse_args()

    # pipe gives its command no environment, and so no PATH.
    callclass = shutil.which("callclass") or parser.error("callclass is not on PATH")
    predict = [callclass, "predict", "-m", str(given.model.absolute())]
    predict += ["--format", given.format, "--jobs", "1"]

    with SparkContext(appName="callclass") as spark:
        lines = spark.textFile(given.input, given.partitions)
        header = lines.take(1) if given.format == "tsv" else []
        # Every partition reads the header and none writes it: the header alone gives the new one.
        written = subprocess.check_output(predict, input="".join(header), encoding="utf-8")
        new_header = written.split("\n")[:-1]
        (
            lines.mapPartitionsWithIndex(lambda n, rows: chain(header if n else [], rows))
            # Without checkCode, a failed partition would pass for a short one.
            .pipe(shlex.join([*predict, "--no-header"]), checkCode=True)
            .mapPartitionsWithIndex(lambda n, rows: chain([] if n else new_header, rows))
            .saveAsTextFile(given.output)
        )


if __name__ == "__main__":
    main()
