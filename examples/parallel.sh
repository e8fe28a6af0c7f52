#!/bin/sh
# Label a TSV or JSONL stream in blocks under GNU parallel, in order and under one header.
#
#   examples/parallel.sh calls.model tsv --jobs 8 <calls.tsv >labelled.tsv
#
# Further options go to parallel. With --sshlogin, each machine needs callclass on its PATH and
# the model at the same path.
set -eu

case ${2-} in
    tsv | jsonl) ;;
    *) echo "usage: $0 MODEL tsv|jsonl [PARALLEL-OPTION...] <IN >OUT" >&2; exit 2 ;;
esac
model=$1 format=$2
shift 2

in_blocks() {
    parallel --pipe --block 16M --keep-order --halt now,fail=1 --quote "$@" \
        callclass predict -m "$model" --format "$format" --jobs 1 --no-header
}

if [ "$format" = jsonl ]; then
    in_blocks "$@"
elif IFS= read -r header || [ -n "$header" ]; then
    # Every block reads the header and none writes it: the header alone gives the new one.
    printf '%s\n' "$header" | callclass predict -m "$model" --format tsv
    { printf '%s\n' "$header"; cat; } | in_blocks --header '.*\n' "$@"
fi
