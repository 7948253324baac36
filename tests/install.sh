#!/usr/bin/env bash
# Usage: tests/install.sh wheel|sdist|git [DEMO-OPTION ...]
# Installs the last commit into a new environment outside the checkout, and runs the demo from `bwe init`.
# PYTHON names the interpreter; the default is python3.
set -euo pipefail
python=${PYTHON:-python3}
root=$(CDPATH='' cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$root" source
"$python" -m venv builder
builder/bin/pip install --quiet build
builder/bin/python -m build --outdir dist source >build.log 2>&1 || { cat build.log && exit 1; }
case $1 in
  wheel) package=(dist/*.whl) ;;
  sdist) package=(dist/*.tar.gz) ;;
  git) package=("git+file://$scratch/source") ;;
  *) echo "$0: give wheel, sdist or git" >&2 && exit 1 ;;
esac
"$python" -m venv env
env/bin/python --version
env/bin/pip install --quiet "${package[@]}"
[ "$(cat env/lib/*/site-packages/bwe-*.dist-info/top_level.txt)" = bwe ]

PATH=$scratch/env/bin:$PATH
bwe init "my study"
"my study/recipes/demo/run.sh" "${@:2}" | tail -n 25
grep -q nbi "my study/recipes/demo/work/results/wer.tsv"
bwe extend "$(find "my study/recipes/demo/work/data/test_child_nb" -name '*.wav' -print -quit)" wide.wav
