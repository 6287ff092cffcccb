"""`python -m tinynn` is the `tinynn` command."""

import sys

from .cli.main import main

sys.exit(main())
