#!/usr/bin/env bash
# Time the demo from a built wheel, then run a short one from a git URL, outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
cd "${1:?give an empty scratch folder}"

python3 -m venv venv
install="venv/bin/pip install --quiet --constraint $checkout/constraints.txt"
$install torch build
venv/bin/python -m build --wheel --outdir dist "$checkout"
$install dist/*.whl
time venv/bin/penblend demo

venv/bin/pip uninstall --quiet --yes penblend
$install "git+file://$checkout"
time venv/bin/penblend demo --minutes 0.3
