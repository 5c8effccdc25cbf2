#!/bin/sh
# Every experiment of one paper, at full length: papers.sh gmm-wae|emb2emb DATA
# Run it again after a stop. Finished models are reused, and an unfinished one goes on.
set -eu
here=$(dirname "$0")
case $1 in
gmm-wae)
    python "$here/thesis_tables.py" "$2/mnli" --long-minutes 15
    python "$here/thesis_studies.py" "$2"
    ;;
emb2emb)
    python "$here/mappings_labels.py" "$2"
    python "$here/mappings_pairs.py" "$2"
    ;;
*) echo "Choose gmm-wae or emb2emb." >&2 && exit 2 ;;
esac
