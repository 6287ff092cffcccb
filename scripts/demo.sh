#!/bin/sh
# Sets everything up and runs the demo.
extras=""
. "$(dirname -- "$0")/environment.sh"
exec tinynn demo "$@"
