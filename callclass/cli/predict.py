import click

from callclass.cli.options import Share, examples, jobs_option, reads, writes
from callclass.cli.paths import FILE
from callclass.errors import UsageError
from callclass.streams.source import Source
from callclass.streams.writer import Destination

ACCEPT, REJECT = 0.7, 0.3


@click.command(
    epilog=examples(
        'echo "my remote stopped working" | callclass predict -m calls.model',
        "callclass predict -m calls.model --top 3 --explain day.jsonl",
        "callclass predict -m calls.model --bad-rows bad.txt -o labelled.tsv.gz day.jsonl",
    )
)
@click.option("-m", "--model", type=FILE, required=True, metavar="FILE", help="From train.")
@click.option(
    "--top", type=click.IntRange(1, 5000), default=1, metavar="K", help="Give the K best labels."
)
@click.option("--explain", is_flag=True, help="Add evidence: the words and pairs that decided.")
@click.option(
    "--accept", type=Share(), metavar="P", help=f"Accept at this confidence.  [default: {ACCEPT}]"
)
@click.option(
    "--reject", type=Share(), metavar="P", help=f"Reject below this one.  [default: {REJECT}]"
)
@click.option("--encoder", metavar="FOLDER", help="Where the model's encoder is, if it has moved.")
@jobs_option
@writes
@reads()
def predict(
    source: Source,
    destination: Destination,
    model: str,
    top: int,
    explain: bool,
    accept: float | None,
    reject: float | None,
    encoder: str | None,
    jobs: int,
) -> None:
    """Label each row with a model.

    Adds the columns predicted (the best guess), confidence (the probability that it is right)
    and decision (accept, confirm or reject). A text with no known word is never accepted.
    Each line is answered as soon as it arrives.
    """
    # A default gives way to the other threshold, so that either can be set alone.
    accept = max(ACCEPT, reject or 0) if accept is None else accept
    reject = min(REJECT, accept) if reject is None else reject
    if reject > accept:
        raise UsageError("--reject cannot be above --accept")
    from callclass.model.model import load_model
    from callclass.workflows.label import Routing, label

    routing = Routing(accept, reject)
    loaded = load_model(model)
    if encoder and not loaded.featuriser.encoder:
        raise UsageError(f"{model} was trained without an encoder, so it takes no --encoder")
    label(
        source,
        destination,
        loaded.with_encoder_at(encoder),
        routing,
        top=top,
        explain=explain,
        jobs=jobs,
    )
