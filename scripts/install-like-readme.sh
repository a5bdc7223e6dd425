#!/usr/bin/env bash
# `install-like-readme.sh PREFIX`: runs the README's install command in a fresh clone, then deletes the clone.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

git clone -q "$checkout" "$scratch/clone"
cd "$scratch/clone"
rm -rf "$1"
npm_config_prefix=$1 npm_config_loglevel=error sh -c "$(grep -m1 '^npm install --global' README.md)"
