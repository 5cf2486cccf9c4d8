#!/bin/bash
# Lints and type-checks what is not Rust.
# shellcheck source=tests/lab/lib.sh
. "$(dirname "$0")/../lab/lib.sh"
cd "$CAPW_ROOT"
here=$CAPW_ROOT/tests/lint examples=$CAPW_ROOT/plugins/examples tools=$CAPW_LAB_DIR/lint

git ls-files -z '*.sh' .ci/run tests/lab/bin 'tests/lab/*/usr/*bin/*' |
  xargs -0 shellcheck --external-sources --source-path=tests/lab

(
  use_go
  cd "$SCRIPTS/go-tools"
  ! gofmt -l . | grep . || exit 1
  go vet ./...
)

install_python() {
  python3 -m venv --clear "$tools/python"
  "$tools/python/bin/pip" install -q --disable-pip-version-check -r "$here/requirements.txt" -r "$examples/python/requirements.txt"
}
once lint-python "$(cat "$here/requirements.txt" "$examples/python/requirements.txt")" install_python
(
  PATH=$tools/python/bin:$PATH
  cd "$examples/python"
  ruff check --no-cache --line-length 120 --target-version py311
  ruff format --no-cache --line-length 120 --diff -q
  rm -rf "$tools/bindings"
  componentize-py -q -d "$CAPW_ROOT/wit" -w plugin bindings "$tools/bindings"
  MYPYPATH=$tools/bindings mypy --strict --follow-imports silent --cache-dir "$tools/mypy" .
)

# Node looks for packages beside the sources, so those are copied to the packages.
mkdir -p "$tools/js"
cd "$tools/js"
rm -f ./*.js ./*.ts
cp "$examples"/js/* "$here"/{eslint.config.js,tsconfig.json} .
# shellcheck disable=SC2046
once lint-js "$(cat package.json "$here/packages.txt")" npm install --silent --no-audit --no-fund $(<"$here/packages.txt")
node_modules/.bin/eslint --max-warnings 0
node_modules/.bin/tsc
