#!/bin/bash
# Lints what is not Rust.
. "$(dirname "$0")/lib.sh"
cd "$CAPW_ROOT"
git ls-files -z '*.sh' .ci/run tests/lab/bin 'tests/lab/*/usr/*bin/*' |
  xargs -0 shellcheck --external-sources --source-path=tests/lab

use_go
cd "$SCRIPTS/go-tools"
! gofmt -l . | grep . || exit 1
go vet ./...
