#!/bin/sh
# Sets everything up and runs the tests. Arguments go to pytest.
extras="test"
. "$(dirname -- "$0")/environment.sh"
cd "$checkout"
exec python -m pytest "$@"
