#!/usr/bin/env bash
# Installs the committed tree in the three ways that users do, and runs the demo from each, outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

demo() {
  env -i PATH="$(dirname "$(command -v node)")" HOME="$scratch" "$1/bin/lastword" demo | grep parent_exited
}

echo "From a fresh clone:"
git clone -q "$checkout" clone
(cd clone && npm start --silent | grep parent_exited && npm start --silent -- --version && npm pack --silent --pack-destination ..)
rm -rf clone

echo "From npm pack:"
npm install --global --silent --prefix packed ./lastword-*.tgz
demo packed

echo "From a git URL:"
npm install --global --silent --install-links --prefix from-git "git+file://$checkout"
demo from-git
